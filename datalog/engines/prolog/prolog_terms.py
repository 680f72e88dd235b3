"""Spells values and predicates as Prolog text."""

import math
import re
from collections.abc import Iterable

from ...rule_schema import Value

_NEEDS_ESCAPE = re.compile(r"[\x00-\x1f\x7f-\x9f'\\]")

# No program may define these.
_ISO_PREDICATES = """
    abolish/1 acyclic_term/1 arg/3 asserta/1 assertz/1 at_end_of_stream/0 at_end_of_stream/1 atom/1
    atom_chars/2 atom_codes/2 atom_concat/3 atom_length/2 atomic/1 bagof/3 call/1 call/2 call/3
    call/4 call/5 call/6 call/7 call/8 callable/1 catch/3 char_code/2 char_conversion/2 clause/2
    close/1 close/2 compare/3 compound/1 copy_term/2 current_char_conversion/2 current_input/1
    current_op/3 current_output/1 current_predicate/1 current_prolog_flag/2 discontiguous/1
    dynamic/1 fail/0 false/0 findall/3 float/1 flush_output/0 flush_output/1 functor/3 get_byte/1
    get_byte/2 get_char/1 get_char/2 get_code/1 get_code/2 ground/1 halt/0 halt/1 initialization/1
    integer/1 is/2 keysort/2 length/2 message_queue_create/2 message_queue_destroy/1
    message_queue_property/2 multifile/1 mutex_create/2 mutex_destroy/1 mutex_lock/1
    mutex_property/2 mutex_trylock/1 mutex_unlock/1 nl/0 nl/1 nonvar/1 number/1 number_chars/2
    number_codes/2 numbervars/3 once/1 op/3 open/3 open/4 peek_byte/1 peek_byte/2 peek_char/1
    peek_char/2 peek_code/1 peek_code/2 phrase/2 phrase/3 predicate_property/2 put_byte/1 put_byte/2
    put_char/1 put_char/2 put_code/1 put_code/2 read/1 read/2 read_term/2 read_term/3 repeat/0
    retract/1 retractall/1 set_input/1 set_output/1 set_prolog_flag/2 set_stream_position/2 setof/3
    sort/2 stream_property/2 sub_atom/5 subsumes_term/2 term_variables/2 thread_create/3
    thread_detach/1 thread_get_message/1 thread_get_message/2 thread_get_message/3
    thread_peek_message/1 thread_peek_message/2 thread_property/2 thread_self/1
    thread_send_message/2 thread_signal/2 throw/1 true/0 unify_with_occurs_check/2 var/1
    with_mutex/2 write/1 write/2 write_canonical/1 write_canonical/2 write_term/2 write_term/3
    writeq/1 writeq/2
"""
ISO_PREDICATES = frozenset(_ISO_PREDICATES.split())


def constant(value: Value) -> str:
    if isinstance(value, str):
        return "'" + _NEEDS_ESCAPE.sub(lambda match: f"\\x{ord(match[0]):x}\\", value) + "'"
    if isinstance(value, int):
        return str(value)
    if math.isinf(value):
        return "1.0Inf" if value > 0 else "-1.0Inf"
    mantissa, e, exponent = repr(value + 0.0).partition("e")  # Adding zero turns -0.0 into 0.0.
    return f"{mantissa if '.' in mantissa else mantissa + '.0'}{e}{exponent}"


def compound(name: str, arguments: Iterable[str]) -> str:
    joined = ", ".join(arguments)
    return f"{name}({joined})" if joined else name


def engine_constant(value: Value, primitive: str) -> str:
    """Inside the engine a symbol is an atom of its UTF-8 bytes: Soufflé's functors count bytes."""
    if isinstance(value, str):
        return constant(value.encode().decode("latin-1"))
    return constant(float(value) if primitive == "float" else value)
