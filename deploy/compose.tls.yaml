# Adds TLS to compose.yaml. CERTIFICATES is a directory with fullchain.pem and privkey.pem.
services:
  nginx:
    environment:
      NGINX_LISTEN: 8080 ssl
    volumes:
      - ./deploy/tls.conf:/etc/nginx/tls.conf:ro
      - ${CERTIFICATES:?name the directory with the certificate}/fullchain.pem:/etc/nginx/certificates/fullchain.pem:ro
      - ${CERTIFICATES}/privkey.pem:/etc/nginx/certificates/privkey.pem:ro
