"""A room's id is the hash of its lecturer's secret, and its code is the start of the id.

So nothing has to be stored for a lecturer to prove, after a restart, that a room is theirs.
"""

import re
from base64 import b32encode
from hashlib import sha256
from unicodedata import normalize

CODE_LENGTH = 9  # 45 bits

# Crockford's Base32 alphabet has no visually confusable characters.
_TO_CROCKFORD = str.maketrans(
    "ABCDEFGHIJKLMNOPQRSTUVWXYZ234567", "0123456789ABCDEFGHJKMNPQRSTVWXYZ", "="
)
_CONFUSABLE_CHARACTERS = str.maketrans("OIL", "011")


def derive_room_id(secret: str) -> str:
    return b32encode(sha256(secret.encode()).digest()).decode().translate(_TO_CROCKFORD)


def get_room_code(room: str) -> str:
    return room[:CODE_LENGTH]


def normalize_code(entered_code: str) -> str:
    """Normalize case, separators and the full-width forms of CJK input methods."""
    return re.sub("[^0-9A-Z]", "", normalize("NFKC", entered_code).upper()).translate(
        _CONFUSABLE_CHARACTERS
    )
