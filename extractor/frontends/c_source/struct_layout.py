"""Lays out structs and unions as the System V ABIs do."""

from collections.abc import Sequence
from dataclasses import dataclass

from .ctype import CType, Member, Record
from .target_types import Target


@dataclass(frozen=True)
class Field:
    name: str
    type: CType
    bits: int | None
    packed: bool
    alignment: int | None
    """An attribute asks for this alignment. It is 1 without one, and None if it is not known."""


def lay_out(
    record: Record,
    fields: Sequence[Field],
    is_union: bool,
    alignment: int | None,
    packing: int | None,
    target: Target,
) -> None:
    """Fills in `record`. What depends on an unknown size stays unknown, and is never guessed."""
    record.members = [_member(field) for field in fields]
    if alignment is None or not target.has_usual_layout:
        return
    byte, end, at = target.byte, 0, 0
    for field, member in zip(fields, record.members, strict=True):
        size, natural = field.type.size, field_alignment(field.type, target)
        if field is fields[-1] and field.type.kind == "array" and field.type.length == 0:
            size = 0
        if size is None or natural is None or field.alignment is None:
            return
        own = max(1 if field.packed else natural, field.alignment)
        own = min(own, packing or own)
        at = 0 if is_union else at
        if field.bits is None:
            at = _round_up(at, own * byte)
            member.offset = at // byte
        elif field.bits == 0:
            at, own = _round_up(at, natural * byte), natural
        else:
            at = _round_up(at, field.alignment * byte) if field.alignment > 1 else at
            straddles = at % (natural * byte) + field.bits > size * byte
            if straddles and not (field.packed or packing):
                at = _round_up(at, natural * byte)
        at += size * byte if field.bits is None else field.bits
        end = max(end, at)
        if not member.is_padding or target.padding_aligns:
            alignment = max(alignment, own)
    record.size, record.alignment = _round_up(end, alignment * byte) // byte, alignment


def field_alignment(of: CType, target: Target) -> int | None:
    while of.kind in ("array", "complex") and of.element and target.field_alignment_limit:
        of = of.element
    is_limited = of.kind in ("integer", "enum", "float") and of.size == of.alignment == 8
    if is_limited and target.field_alignment_limit and "_Atomic" not in of.qualifiers:
        return target.field_alignment_limit
    return of.alignment


def _member(field: Field) -> Member:
    of = field.type
    if field.bits is not None and field.bits != of.precision:
        of = CType("integer", "", of.size, field.bits or 1, of.unsigned, qualifiers=of.qualifiers)
    return Member(field.name, of, is_padding=field.bits is not None and not field.name)


def _round_up(value: int, multiple: int) -> int:
    return -(-value // multiple) * multiple
