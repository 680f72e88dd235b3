% What translated rules run on: the driver, and Souffle's functors and aggregates.
% A computation that fails gives the value fault(Site, Cause).

:- set_prolog_flag(float_overflow, infinity).
:- set_prolog_flag(float_zero_div, infinity).
:- set_prolog_flag(float_undefined, nan).

% Reports on standard output, a line each: `stratum N` as it starts, then how it all ended.
main(Folder, Bytes) :-
    working_directory(_, Folder),
    set_prolog_flag(stack_limit, Bytes),
    set_prolog_flag(table_space, Bytes),
    catch((evaluate, report(done, [])), Error, report_error(Error)).

evaluate :-
    load_files('rules.pl', [encoding(iso_latin_1)]),
    statistics(errors, 0),  % Loading skips a clause that it cannot read.
    setup_call_cleanup(open('facts.pl', read, In, [encoding(iso_latin_1)]),
                       load_facts(In),
                       close(In)),
    forall(stratum(Number, Moves), (report(stratum, [Number]), complete(Moves))),
    outputs(Goals),
    setup_call_cleanup(open(results, write, Out, [encoding(octet)]),
                       forall(member(Goal, Goals), write_relation(Out, Goal)),
                       close(Out)).

report(Event, Details) :-
    atomic_list_concat([Event|Details], ' ', Line),
    format("~w~n", [Line]),
    flush_output.

report_error(fault(Site, Cause)) :- !, report(fault, [Site, Cause]).
report_error(error(resource_error(_), _)) :- !, report(memory, []).
report_error(Error) :- print_message(error, Error).

load_facts(In) :-
    repeat,
    read_term(In, Fact, []),
    (   Fact == end_of_file -> ! ; assertz(Fact), fail ).

complete([]) :- !.
complete(Moves) :-
    trie_new(Published),
    nb_setval(published, Published),
    forall(member(Derived-_, Moves), forall(Derived, true)),
    forall(member(Derived-Stored, Moves), (retractall(Stored), forall(Derived, assertz(Stored)))),
    abolish_all_tables,
    trie_destroy(Published).

publish(Fact) :-
    nb_getval(published, Published),
    trie_insert(Published, Fact),
    assertz(Fact).

% UTF-8 never uses the bytes that end a value (255), a tuple (254) and a relation (253).
write_relation(Out, Goal) :-
    Goal =.. [_|Values],
    forall(Goal, write_tuple(Values, Out)),
    put_char(Out, '\xfd\').

write_tuple([], Out) :- put_char(Out, '\xfe\').
write_tuple([Value|Values], Out) :-
    (   float(Value), abs(Value) =:= inf -> ( Value > 0 -> write(Out, inf) ; write(Out, '-inf') )
    ;   write(Out, Value)
    ),
    put_char(Out, '\xff\'),
    write_tuple(Values, Out).

% Faults

first_fault(Values, Otherwise, Result) :-
    (   memberchk(fault(Site, Cause), Values) -> Result = fault(Site, Cause) ; Result = Otherwise ).

all_defined(Values) :-
    (   memberchk(fault(Site, Cause), Values) -> throw(fault(Site, Cause)) ; true ).

checked(failed(Cause), _, Site, fault(Site, Cause)) :- !.
checked(Value, symbol, _, Value) :- !.
checked(Value, float, Site, Result) :- !,
    (   Value =\= Value -> Result = fault(Site, not_a_number) ; Result is float(Value) + 0.0 ).
checked(Value, Type, Site, Result) :-
    (   fits(Type, Value) -> Result = Value ; Result = fault(Site, overflow) ).

fits(number, Value) :- Value >= -0x8000000000000000, Value =< 0x7fffffffffffffff.
fits(unsigned, Value) :- Value >= 0, Value =< 0xffffffffffffffff.

% Tests. Both sides have one type, so the standard order of terms is their own order.

passes(joins, Left, Right) :- !, atomic(Left), Left == Right.
passes(Operator, Left, Right) :-
    (   atomic(Left), atomic(Right) -> holds(Operator, Left, Right) ; true ).

holds('=', Left, Right) :- Left == Right.
holds('!=', Left, Right) :- Left \== Right.
holds('<', Left, Right) :- Left @< Right.
holds('<=', Left, Right) :- Left @=< Right.
holds('>', Left, Right) :- Left @> Right.
holds('>=', Left, Right) :- Left @>= Right.
holds(contains, Part, Whole) :- once(sub_atom(Whole, _, _, _, Part)).
holds('!contains', Part, Whole) :- \+ sub_atom(Whole, _, _, _, Part).

% Functors

functor_value(Functor, Type, Arguments, Site, Result) :-
    (   memberchk(fault(Earlier, Cause), Arguments) -> Result = fault(Earlier, Cause)
    ;   compute(Functor, Type, Arguments, Value) -> checked(Value, Type, Site, Result)
    ).

compute('+', _, [X, Y], Z) :- Z is X + Y.
compute('-', _, [X, Y], Z) :- Z is X - Y.
compute('*', _, [X, Y], Z) :- Z is X * Y.
compute('/', float, [X, Y], Z) :- Z is X / Y.
compute('/', _, [X, Y], Z) :- ( Y =:= 0 -> Z = failed(division_by_zero) ; Z is X // Y ).
compute('%', _, [X, Y], Z) :- ( Y =:= 0 -> Z = failed(division_by_zero) ; Z is X rem Y ).
compute('^', float, [X, Y], Z) :- Z is X ** Y.
compute('^', _, [X, Y], Z) :-
    Power is float(X) ** float(Y),
    (   abs(Power) =:= inf -> Z = failed(overflow) ; Z is truncate(Power) ).
compute(negate, _, [X], Z) :- Z is -X.
compute(min, _, Values, Z) :- msort(Values, [Z|_]).
compute(max, _, Values, Z) :- sort(0, @>=, Values, [Z|_]).
compute(band, _, [X, Y], Z) :- Z is X /\ Y.
compute(bor, _, [X, Y], Z) :- Z is X \/ Y.
compute(bxor, _, [X, Y], Z) :- Z is X xor Y.
compute(bnot, Type, [X], Z) :- from_bits(Type, \ X, Z).
compute(bshl, Type, [X, Y], Z) :- from_bits(Type, X * 2 ^ (Y /\ 63), Z).
compute(bshr, _, [X, Y], Z) :- Z is X div 2 ^ (Y /\ 63).
compute(bshru, Type, [X, Y], Z) :- from_bits(Type, (X mod 2 ^ 64) div 2 ^ (Y /\ 63), Z).
compute(land, _, [X, Y], Z) :- Z is abs(sign(X)) /\ abs(sign(Y)).
compute(lor, _, [X, Y], Z) :- Z is abs(sign(X)) \/ abs(sign(Y)).
compute(lxor, _, [X, Y], Z) :- Z is abs(sign(X)) xor abs(sign(Y)).
compute(lnot, _, [X], Z) :- Z is 1 - abs(sign(X)).
compute(cat, _, Parts, Z) :- atomic_list_concat(Parts, Z).
compute(strlen, _, [X], Z) :- atom_length(X, Z).
compute(substr, _, [Text, Start, Length], Z) :-
    atom_length(Text, Size),
    (   ( Start < 0 ; Start >= Size ; Length =:= 0 ) -> Z = ''
    ;   ( Length < 0 -> End = Size ; End is min(Size, Start + Length) ),
        After is Size - End,
        (   ( inside_character(Text, Start) ; inside_character(Text, End) )
        ->  Z = failed(bad_substring)
        ;   sub_atom(Text, Start, _, After, Z)
        )
    ).
compute(to_string, _, [X], Z) :-
    (   \+ float(X) -> atomic_list_concat([X], Z)
    ;   abs(X) =:= inf -> ( X > 0 -> Z = inf ; Z = '-inf' )
    ;   Exact is rational(X), ( X < 0 -> Sign = '-' ; Sign = '' ),
        millionths(abs(Exact), Millionths),
        Whole is Millionths // 1000000, Fraction is Millionths mod 1000000,
        format(atom(Z), "~w~d.~|~`0t~d~6+", [Sign, Whole, Fraction])
    ).
compute(to_float, _, [X], Z) :- Z is float(X).
compute(to_number, Type, [X], Z) :- to_integer(Type, X, Z).
compute(to_unsigned, Type, [X], Z) :- to_integer(Type, X, Z).

from_bits(unsigned, Bits, Z) :- Z is Bits mod 2 ^ 64.
from_bits(number, Bits, Z) :- Z is (Bits + 2 ^ 63) mod 2 ^ 64 - 2 ^ 63.

inside_character(Text, Position) :-
    sub_atom(Text, Position, 1, _, Byte),
    char_code(Byte, Code),
    Code /\ 0xc0 =:= 0x80.

% Rounds a tie to even, as C's printf does.
millionths(Exact, Rounded) :-
    Scaled is Exact * 1000000,
    (   Scaled - floor(Scaled) =:= 1 rdiv 2 -> Rounded is floor(Scaled) + floor(Scaled) mod 2
    ;   Rounded is round(Scaled)
    ).

to_integer(Type, X, Z) :-
    (   abs(X) =\= inf, Z is truncate(X), fits(Type, Z) -> true
    ;   Z = failed(bad_conversion)
    ).

range_value(Arguments, Value) :-
    memberchk(fault(Site, Cause), Arguments), !,
    Value = fault(Site, Cause).
range_value([Start, Stop], Value) :- !,
    (   Start =< Stop -> Step = 1 ; Step = -1 ),
    walk(Start, Stop, Step, Value).
range_value([Start, Stop, Step], Value) :- walk(Start, Stop, Step, Value).

walk(Current, Stop, Step, Value) :-
    (   Step > 0 -> Current < Stop ; Step < 0 -> Current > Stop ; Current =\= Stop ),
    (   Value = Current
    ;   Next is Current + Step, Next =\= Current, walk(Next, Stop, Step, Value)
    ).

% Aggregates. Only count and sum have a value for an empty group.

reduce(Function, Type, Values, Site, Result) :-
    (   memberchk(fault(Earlier, Cause), Values) -> Result = fault(Earlier, Cause)
    ;   reduction(Function, Values, Value) -> checked(Value, Type, Site, Result)
    ).

reduction(count, Values, Count) :- length(Values, Count).
reduction(min, Values, Least) :- compute(min, _, Values, Least).
reduction(max, Values, Greatest) :- compute(max, _, Values, Greatest).
reduction(sum, Values, Sum) :- msort(Values, Sorted), add_up(Sorted, 0, Sum).
reduction(mean, Values, Mean) :-
    length(Values, Count), Count > 0,
    reduction(sum, Values, Sum),
    Mean is Sum / Count.

add_up([], Sum, Sum).
add_up([Value|Values], Partial, Sum) :- Next is Partial + Value, add_up(Values, Next, Sum).
