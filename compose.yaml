# nginx, several replicas and Redis. See docs/deploy.md.
name: fitscope

services:
  nginx:
    image: nginx:1.28-alpine
    restart: unless-stopped
    ports:
      - ${PUBLISH:-127.0.0.1:8000}:8080
    environment:
      NGINX_ENVSUBST_OUTPUT_DIR: /etc/nginx
      NGINX_LISTEN: "8080"
      # The name has one address for each replica. nginx looks it up when it starts.
      # The backup entries are never marked down, so failed requests cannot disable every replica.
      NGINX_REPLICAS: server fitscope:8000 fail_timeout=2s; server fitscope:8000 backup max_fails=0;
      FITSCOPE_ROOT_PATH: ${FITSCOPE_ROOT_PATH:-}
    volumes:
      - ./deploy/nginx.conf.template:/etc/nginx/templates/nginx.conf.template:ro
    depends_on:
      fitscope:
        condition: service_healthy
        restart: true

  fitscope:
    build: .
    restart: unless-stopped
    deploy:
      replicas: ${REPLICAS:-2}
    mem_limit: ${REPLICA_MEMORY:-4g}
    read_only: true
    cap_drop: [ALL]
    security_opt: ["no-new-privileges:true"]
    env_file:
      - path: .env # any other FITSCOPE_* settings
        required: false
    environment:
      FITSCOPE_REDIS_URL: redis://redis:6379
      FITSCOPE_ROOT_PATH: ${FITSCOPE_ROOT_PATH:-}
      FORWARDED_ALLOW_IPS: "*" # only nginx can reach a replica
    depends_on: [redis]

  redis:
    image: redis:7.4-alpine
    restart: unless-stopped
    read_only: true
    # Lecturers' pages publish their rooms again, so nothing is saved.
    command: [redis-server, --save, "", --maxmemory, 256mb]
