"""Messages for the raw topic, written with no code of the product."""

from support.kafka import framed, schema


def raw_record(capture, mark="data", offset=0, data=b"", **fields):
    origin = {"cluster": "c", "node": "n1", "capture": capture, "file": f"{capture}.log"}
    header = {"origin": origin, "observed_at": 0, "mark": mark}
    return {"header": header, "offset": offset, "position": offset, "bytes": data} | fields


def raw_message(capture, mark="data", offset=0, data=b"", **fields):
    return capture, framed(schema("raw"), raw_record(capture, mark, offset, data, **fields))


def whole_capture(capture, content, chunk_bytes=1 << 16):
    """One file's chunks, then its end."""
    for offset in range(0, len(content), chunk_bytes):
        yield raw_message(capture, offset=offset, data=content[offset : offset + chunk_bytes])
    yield raw_message(capture, "end", len(content))
