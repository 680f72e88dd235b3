"""Lists the 82 LLVM passes, and spells a sequence of them for `opt`."""

from collections.abc import Mapping, Sequence

DEFAULT = "default"

# `attributor` is left out: in LLVM 14 it changes what small, well-defined programs print.
_BY_ADAPTOR = {
    "{}": """
        called-value-propagation constmerge deadargelim default globaldce globalopt ipsccp
        iroutliner mergefunc partial-inliner""",
    "cgscc({})": "argpromotion function-attrs inline",
    "function({})": """
        adce aggressive-instcombine bdce break-crit-edges callsite-splitting consthoist
        constraint-elimination correlated-propagation dce dfa-jump-threading div-rem-pairs dse
        early-cse early-cse-memssa flattencfg float2int gvn gvn-hoist gvn-no-pre gvn-sink
        instcombine instsimplify irce jump-threading load-store-vectorizer loop-distribute
        loop-load-elim loop-simplify loop-sink loop-unroll loop-vectorize loop-versioning
        lowerswitch mem2reg memcpyopt mergereturn mldst-motion nary-reassociate newgvn reassociate
        reg2mem scalarizer sccp separate-const-offset-from-gep simplifycfg simplifycfg-common
        simplifycfg-late sink slp-vectorizer slsr speculative-execution sroa tailcallelim
        vector-combine""",
    "function(loop({}))": """
        indvars loop-deletion loop-flatten loop-idiom loop-instsimplify loop-interchange loop-reduce
        loop-reroll loop-rotate loop-simplifycfg loop-unroll-and-jam loop-unroll-full
        loop-versioning-licm""",
    "function(loop-mssa({}))": "licm simple-loop-unswitch",
}
_WITH_PARAMETERS = {
    DEFAULT: "default<LEVEL>",
    "early-cse-memssa": "early-cse<memssa>",
    "gvn-no-pre": "gvn<no-pre>",
    "loop-unroll": "loop-unroll<O3;partial;runtime>",
    "simple-loop-unswitch": "simple-loop-unswitch<nontrivial>",
    "simplifycfg-common": "simplifycfg<hoist-common-insts;sink-common-insts>",
    "simplifycfg-late": (
        "simplifycfg<no-keep-loops;forward-switch-cond;switch-to-lookup;bonus-inst-threshold=4>"
    ),
}
# Under its usual limit, the unroller finds nothing that -O3 has left.
_UNROLL_LIMIT = "-unroll-partial-threshold=200"
# What any build does to the front end's IR, and no sequence should spend its words on.
_PRELUDE = ("always-inline", "inferattrs", "function(lower-expect)", "elim-avail-extern")

PASSES: Mapping[str, str] = dict(
    sorted(
        (word, adaptor.format(_WITH_PARAMETERS.get(word, word)))
        for adaptor, words in _BY_ADAPTOR.items()
        for word in words.split()
    )
)


def opt_arguments(sequence: Sequence[str], level: str, is_optimised: bool = True) -> list[str]:
    """`is_optimised` says that the IR has been through the level's pipeline already."""
    passes = [*(() if is_optimised else _PRELUDE), *(PASSES[word] for word in sequence)]
    pipeline = ",".join(passes).replace("LEVEL", level.lstrip("-")) or "verify"
    limits = [_UNROLL_LIMIT] if "loop-unroll" in sequence else []
    return [f"-passes={pipeline}", *limits]
