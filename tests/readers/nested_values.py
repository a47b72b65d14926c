"""Values for the checks of Avro and ORC, and how rowgate spells them inside JSON."""

import base64
from datetime import date, datetime
from decimal import Decimal

import numpy as np


def text(rng):
    return "".join(rng.choices('abc 0"\\\n\x01é東😀', k=rng.randrange(12)))


def exact(unscaled, scale):
    return Decimal(f"{unscaled}e-{scale}")


def shortest(single):
    return float(str(np.float32(single)))


def as_json(value):
    if isinstance(value, dict):
        return {key: as_json(member) for key, member in value.items()}
    if isinstance(value, list):
        return [as_json(item) for item in value]
    if isinstance(value, bytes):
        return base64.b64encode(value).decode()
    if isinstance(value, Decimal):
        return format(value, "f")
    if isinstance(value, datetime):
        places = "microseconds" if value.microsecond % 1000 else "milliseconds" if value.microsecond else "seconds"
        return value.isoformat(timespec=places).replace("+00:00", "Z")
    return value.isoformat() if isinstance(value, date) else value
