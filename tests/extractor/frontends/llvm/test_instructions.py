"""Each kind of instruction and constant in LLVM's Language Reference, with its uses and effects."""

import sys

import pytest
import toolchains

import featlog

DECLARATIONS = """
@table = global [4 x i32] zeroinitializer
@other = global i32 0
@second = alias i32, getelementptr (i8, ptr @table, i64 4)
@again = alias i32, ptr @second
@far = alias i32, inttoptr (i64 add (i64 ptrtoint (ptr @table to i64), i64 4) to ptr)
@firm = alias void (), ptr @idle
@loose = weak alias void (), ptr @idle
@chosen = ifunc void (), ptr @choose
define void @idle() memory(none) { ret void }
define ptr @choose() { ret ptr @idle }
declare void @any()
declare void @by_value(ptr byval(i32)) memory(none)
declare i32 @personality(...)
"""
VECTOR = "<2 x i32>"
ALL_LANES = "<2 x i1> splat (i1 true)"
# What each does to the memory at %p, which is the same as that of the accesses around it.
EFFECTS = {
    "%v = load i32, ptr %p": "r",
    "%v = load volatile i32, ptr %p": "r",
    "%v = load atomic i32, ptr %p unordered, align 4": "r",
    "store i32 2, ptr %p": "w",
    "%v = load i32, ptr %own": "",
    "%v = load atomic i32, ptr %own acquire, align 4": "rw",
    '%v = load atomic i32, ptr %own syncscope("agent") seq_cst, align 4': "rw",
    "store atomic i32 2, ptr %own release, align 4": "rw",
    "fence acquire": "rw",
    "%v = atomicrmw add ptr %own, i32 1 acq_rel": "rw",
    "%v = cmpxchg weak ptr %own, i32 0, i32 1 seq_cst monotonic": "rw",
    "%v = va_arg ptr %p, i32": "rw",
    'call void asm sideeffect "", "~{memory}"()': "rw",
    'call void asm "", "=*m"(ptr elementtype(i32) %p)': "rw",
    'callbr void asm "", "~{memory}"() to label %next []\nnext:': "rw",
    "call void @any()": "rw",
    "call void @idle()": "",
    "call void @firm()": "",
    "call void @loose()": "rw",
    "call void @chosen()": "rw",
    'call void @idle() [ "deopt"(i32 1) ]': "r",
    'call void @idle() [ "unknown"(ptr %p) ]': "rw",
    'call void @idle() memory(none) [ "unknown"() ]': "",
    "call void @by_value(ptr byval(i32) %p)": "r",
    "call void @llvm.memcpy(ptr %p, ptr %own, i64 4, i1 true)": "rw",
    "call void @llvm.memcpy.inline(ptr %own, ptr %p, i64 4, i1 false)": "rw",
    "call void @llvm.memset.element.unordered.atomic(ptr align 4 %p, i8 0, i64 4, i32 4)": "rw",
    f"%v = call {VECTOR} @llvm.masked.load(ptr %p, {ALL_LANES}, {VECTOR} poison)": "r",
    f"call void @llvm.masked.store({VECTOR} poison, ptr %p, {ALL_LANES})": "rw",
    f"%all = getelementptr i32, ptr %p, {VECTOR} <i32 0, i32 1>\n"
    f"call void @llvm.masked.scatter({VECTOR} poison, <2 x ptr> %all, {ALL_LANES})": "rw",
    "call void @llvm.set.rounding(i32 0)": "rw",
    "call void @llvm.prefetch(ptr %p, i32 0, i32 3, i32 1)": "r",
    "%n = ptrtoint ptr %p to i64\n%q = inttoptr i64 %n to ptr\nstore i32 2, ptr %q": "w",
    "%q = call ptr @llvm.ptrmask(ptr %p, i64 -4)\nstore i32 2, ptr %q": "w",
    "%q = freeze ptr %p\n%r = addrspacecast ptr %q to ptr addrspace(1)\n"
    "store i32 2, ptr addrspace(1) %r": "w",
}
PADS = """
define void @pads(i32 %a) personality ptr @personality {
  %caught = alloca i32
  %x = add i32 %a, 1
  invoke void @any() [ "deopt"(i32 %x), "more"(i32 %a, ptr null) ] to label %done unwind label %ask
ask:
  %switch = catchswitch within none [label %handler] unwind label %clean
handler:
  %catch = catchpad within %switch [ptr null, i32 %x, ptr %caught]
  %v = load i32, ptr %caught
  call void @any() [ "funclet"(token %catch) ]
  catchret from %catch to label %done
clean:
  %cleanup = cleanuppad within none []
  cleanupret from %cleanup unwind to caller
done:
  ret void
}
define void @landing() personality ptr @personality {
  store i32 1, ptr @other
  invoke void @idle() to label %done unwind label %land
land:
  %thrown = landingpad { ptr, i32 } cleanup catch ptr @other filter [1 x ptr] [ptr @table]
  resume { ptr, i32 } %thrown
done:
  unreachable
}
"""
VALUES = """
define i32 @values(i32 %a, float %f, ptr %p, <2 x i32> %lanes) {
  %sum = add nuw i32 %a, 1
  %negated = fneg nnan float %f
  %rounded = fptosi float %negated to i32
  %is_less = icmp samesign ult i32 %sum, %rounded
  %picked = select i1 %is_less, i32 %sum, i32 0
  %frozen = freeze i32 %picked
  %put = insertelement <2 x i32> %lanes, i32 %frozen, i32 %sum
  %mixed = shufflevector <2 x i32> %put, <2 x i32> poison, <2 x i32> zeroinitializer
  %pointers = getelementptr i32, ptr %p, <2 x i32> %mixed
  %pointer = extractelement <2 x ptr> %pointers, i32 0
  %pair = insertvalue { ptr, i32 } poison, ptr %pointer, 0
  %list = extractvalue { ptr, i32 } %pair, 0
  %argument = va_arg ptr %list, i32
  %stack = alloca i8, i32 %argument
  %old = atomicrmw xchg ptr %stack, i32 %sum seq_cst
  %both = cmpxchg ptr %stack, i32 %old, i32 0 acquire acquire
  %seen = load atomic ptr, ptr %stack acquire, align 8
  %out = callbr i32 asm "", "=r,r,!i"(i32 %old) to label %choose [label %jump]
choose:
  switch i32 %out, label %jump [ i32 1, label %end ]
jump:
  indirectbr ptr %seen, [label %end]
end:
  %last = phi i32 [ %out, %choose ], [ %sum, %jump ]
  ret i32 %last
}
"""


@pytest.fixture
def given(ask):
    return lambda code, body: ask(DECLARATIONS + code, body, "--stage", "given", name="given.ll")


@pytest.fixture
def pairs(given):
    """The pairs of statements in a relation, each by its result or else by its opcode."""

    def find(code, atom):
        found = given(code, f"{atom}, statement_text(_a, a), statement_text(_b, b)")
        return {(a.split()[0], b.split()[0]) for a, b in found}

    return find


def test_every_instruction_has_at_least_its_effects_on_memory(given):
    code = "".join(
        f"define void @f{number}(ptr %p, ptr noalias %own) {{\nstore i32 1, ptr %p\n{text}\n"
        "%after = load i32, ptr %p\nret void\n}\n"
        for number, text in enumerate(EFFECTS)
    )
    body = """memory_dependence(_first, _i, kind), statement_text(_first, "store i32 1, ptr %p, align 4"),
        !statement_text(_i, "%after = load i32, ptr %p, align 4"), instruction_function(_i, _f),
        function_name(_f, name)"""  # noqa: E501
    found = set(given(code, body))
    kinds = {"r": "flow", "w": "output"}
    assert {
        text: "".join(mode for mode, kind in kinds.items() if (kind, f"f{number}") in found)
        for number, text in enumerate(EFFECTS)
    } == EFFECTS


def test_a_load_is_redundant_only_if_nothing_between_may_write(given):
    code = "".join(
        f"define void @f{number}(ptr %p, ptr noalias %own) {{\n%before = load i32, ptr %p\n{text}\n"
        "%after = load i32, ptr %p\nret void\n}\n"
        for number, text in enumerate(EFFECTS)
        if "w" in EFFECTS[text] or text == "call void @idle()"
    )
    found = given(
        code, "redundant_instruction(_i), instruction_function(_i, _f), function_name(_f, f)"
    )
    assert found == [(f"f{list(EFFECTS).index('call void @idle()')}",)]


@pytest.mark.parametrize(("name", "meets"), [("second", 1), ("again", 1), ("far", 1), ("other", 0)])
def test_an_alias_is_a_part_of_its_object(pairs, name, meets):
    code = f"""define i32 @f() {{
        store i32 1, ptr @{name}
        %v = load i32, ptr getelementptr (i8, ptr @table, i64 4)
        ret i32 %v
    }}"""
    assert len(pairs(code, 'memory_dependence(_a, _b, "flow")')) == meets


def test_a_pointer_in_a_bundle_escapes(pairs):
    code = """define void @f(ptr noalias %p) {
        store i32 1, ptr %p
        call void @idle() [ "deopt"(ptr %p) ]
        ret void
    }"""
    assert pairs(code, 'memory_dependence(_a, _b, "flow")') == {("store", "call")}


def test_a_call_may_write_the_object_that_it_returns(pairs):
    code = """declare ptr @copy()
    define i8 @f() {
        %new = call noalias ptr @copy()
        %v = load i8, ptr %new
        ret i8 %v
    }"""
    assert pairs(code, 'memory_dependence(_a, _b, "flow")') == {("%new", "%v")}


def test_each_use_of_a_value_is_found(pairs):
    uses = """sum:is_less sum:picked sum:put sum:old sum:last negated:rounded rounded:is_less
        is_less:picked picked:frozen frozen:put put:mixed mixed:pointers pointers:pointer
        pointer:pair pair:list list:argument argument:stack stack:old stack:both stack:seen old:both
        old:out out:last"""
    expected = {tuple(f"%{name}" for name in use.split(":")) for use in uses.split()}
    expected |= {("%out", "switch"), ("%seen", "indirectbr"), ("%last", "ret")}
    assert pairs(VALUES, "def_use(_a, _b)") == expected


def test_bundles_and_pads_use_their_operands(pairs, given):
    assert pairs(PADS, "def_use(_a, _b)") == {
        ("%x", "invoke"), ("%x", "%catch"), ("%switch", "%catch"), ("%catch", "call"),
        ("%catch", "catchret"), ("%cleanup", "cleanupret"), ("%thrown", "resume"),
    }  # fmt: skip
    assert given(PADS, "call_argument(_, n, _)") == []
    assert {("%catch", "%v"), ("store", "resume")} <= pairs(
        PADS, 'memory_dependence(_a, _b, "flow")'
    )


def test_the_invariants_of_all_facts_hold(cli, write):
    invariants = toolchains.ROOT / "tests" / "extractor" / "frontends" / "invariants.dl"
    module = write("all.ll", DECLARATIONS + PADS + VALUES)
    result = cli("query", module, "broken(what, f)", "--rules", invariants, "--stage", "given")
    assert (result.status, result.out) == (0, "what,f\n"), result.err


def test_what_differs_only_in_an_index_or_a_type_is_not_redundant(pairs):
    code = """define void @f({ i32, { i32, i32 } } %s, ptr %p, <2 x i64> %k) {
        %a = insertvalue { i32, { i32, i32 } } %s, i32 1, 0
        %b = insertvalue { i32, { i32, i32 } } %s, i32 1, 1, 0
        %c = insertvalue { i32, { i32, i32 } } %s, i32 1, 1, 1
        %same = insertvalue { i32, { i32, i32 } } %s, i32 1, 1, 1
        %d = getelementptr i8, ptr %p, <2 x i64> %k
        %e = getelementptr i32, ptr %p, <2 x i64> %k
        ret void
    }"""
    assert pairs(code, "same_expression(_a, _b), _a != _b") == {("%same", "%c")}


def test_volatile_copies_and_atomics_are_volatile_accesses(pairs):
    code = """define void @f(ptr %p, ptr %q) {
        call void @llvm.memmove(ptr %p, ptr %q, i64 4, i1 true)
        tail call void @llvm.memcpy(ptr %p, ptr %q, i64 4, i1 false)
        %a = atomicrmw volatile add ptr %p, i32 1 monotonic
        %b = atomicrmw add ptr %p, i32 1 monotonic
        %c = load atomic volatile i32, ptr %p acquire, align 4
        ret void
    }"""
    assert {a for a, _ in pairs(code, "volatile_access(_a), _b = _a")} == {"call", "%a", "%c"}


def test_only_an_invoke_throws_in_a_function_that_never_unwinds(pairs):
    code = PADS.replace("@landing() ", "@landing() nounwind ").replace("ret void", "unreachable")
    code = code[code.index("define void @landing") :].replace(
        "store i32 1, ptr @other", "call void @any()"
    )
    assert {a for a, _ in pairs(code, "may_throw(_a), _b = _a")} == {"invoke", "resume"}


def test_real_constants_of_every_format():
    constants = {
        "double 0x0010000000000000": sys.float_info.min,
        "double 0x0000000000000001": 5e-324,
        "float 0x3810000000000000": 2.0**-126,
        "half 0xH0001": 2.0**-24,
        "bfloat 0xRC040": -3.0,
        "x86_fp80 0xK4000A000000000000000": 2.5,
        "x86_fp80 0xK43FE8000000000000000": 2.0**1023,
        "x86_fp80 0xK7FFEFFFFFFFFFFFFFFFF": None,
        "fp128 0xL0000000000000000BFFF800000000000": -1.5,
        "fp128 0xL00000000000000000000000000000000": 0.0,
        "ppc_fp128 0xM40180000000000000000000000000000": 6.0,
        "double 0x7FF8000000000000": None,
    }
    stores = "".join(f"store {constant}, ptr %p\n" for constant in constants)
    code = featlog.Code(f"define void @f(ptr %p) {{\n{stores}ret void\n}}")
    found = featlog.relations(code, ["float_value"])["float_value"].column("value").to_pylist()
    assert sorted(found) == sorted(value for value in constants.values() if value is not None)
