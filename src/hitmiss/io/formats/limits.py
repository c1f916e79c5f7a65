"""The sizes past which a file is refused. docs/reference/inputs.md states them."""

from hitmiss.errors import InputError

LINE_BYTES = 16 * 2**20
JSON_BYTES = 128 * 2**20
# A parsed value takes up to 100 bytes, however short its text. Several rows are held at once.
JSON_VALUES = 12_000_000
JSON_ROW_BYTES = 32 * 2**20
JSON_ROW_VALUES = 2_000_000
COLUMNS = 50_000
NESTING = 100
WORKBOOK_BYTES = 512 * 2**20
WORKBOOK_CELLS = 20_000_000
ROW_BYTES = 16 * 2**20  # of one column of a typed file, on average
PAGE_BYTES = 256 * 2**20  # Parquet unpacks a page at a time
RECORD_BATCH_BYTES = 2**30  # and Arrow a record batch

NARROWER = "Each prediction should be a row. Save only the columns to evaluate."


def check_columns(count: int, name: str) -> None:
    """Refuse a table that is too wide."""
    if count > COLUMNS:
        raise InputError(
            f"{name} has more than {COLUMNS:,} columns, which is the limit.\n{NARROWER}"
        )


def check_names(characters: int, name: str) -> None:
    """Refuse nested fields whose dotted names would make a header longer than a line may be."""
    if characters > LINE_BYTES:
        raise InputError(
            f"The names of the fields in {name} take over {LINE_BYTES >> 20} MiB, which is the "
            "limit.\nSave only the fields to evaluate."
        )


def too_long(name: str, line: int, what: str, limit: int) -> InputError:
    """The error for a line or a JSON object past its limit in bytes."""
    return InputError(
        f"{name} has a {what} of over {limit >> 20} MiB, which is the limit (line {line}).\n"
        "Save one row to a line, as CSV or JSON Lines."
    )


def too_many_values(name: str, line: int, limit: int) -> InputError:
    """The error for a JSON object or row with more keys and values than the limit."""
    return InputError(
        f"{name} has a JSON object of over {limit:,} keys and values, which is the limit "
        f"(line {line}).\nSave one row to a line, with only the fields to evaluate."
    )


def too_deep(name: str) -> InputError:
    """The error for fields nested past the limit."""
    return InputError(
        f"{name} is nested more than {NESTING} levels deep, which is the limit.\n"
        "Save only the fields to evaluate."
    )


def check_unpacked(size: float, limit: int, what: str, name: str, fix: str) -> None:
    """Refuse a piece of a typed file that is unpacked at once and would take too much memory."""
    if size > limit:
        raise InputError(
            f"{name} has {what} of over {limit >> 20:,} MiB unpacked, which is the limit.\n{fix}"
        )
