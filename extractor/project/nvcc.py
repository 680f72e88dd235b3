"""Takes the host compiler's flags out of a command for nvcc, which can compile plain C and C++."""

from collections import deque
from collections.abc import Sequence

from .compiler_options import word_set

# nvcc splits the values of these at commas.
_LISTS = {
    "-D": "-D", "--define-macro": "-D", "-U": "-U", "--undefine-macro": "-U",
    "-I": "-I", "--include-path": "-I", "-isystem": "-isystem", "--system-include": "-isystem",
    "-include": "-include", "--pre-include": "-include",
}  # fmt: skip
_JOINED = {"-std": "-std=", "--std": "-std=", "-O": "-O", "--optimize": "-O"}
_PASSED_ON = ("-Xcompiler", "--compiler-options")
_LANGUAGE = ("-x", "--x")
_OTHERS_WITH_VALUE = word_set("""
    -ccbin --compiler-bindir -gencode --generate-code -arch --gpu-architecture -code --gpu-code
    -Xptxas --ptxas-options -Xlinker --linker-options -Xnvlink -Xcudafe -Xfatbin -o --output-file
    -MF -MT -Werror --Werror -rdc -maxrregcount --maxrregcount -cudart --cudart -default-stream
    --default-stream -t --threads -diag-suppress --diag-suppress -odir --output-directory
""")
# With -forward-unknown-to-host-compiler, as CMake has it, these stand among nvcc's own.
_HOSTS_OWN = ("-m32", "-m64", "-march=", "-pthread", "-fPI", "-fno-", "-fopenmp", "-fvisibility")
_WITH_VALUE = {*_LISTS, *_JOINED, *_PASSED_ON, *_LANGUAGE, *_OTHERS_WITH_VALUE}


def host_arguments(arguments: Sequence[str]) -> list[str]:
    """Gives the host compiler's flags, without those for the device and for nvcc itself."""
    words: list[str] = []
    pending = deque(arguments)
    while pending:
        word = pending.popleft()
        name, equals, value = word.partition("=")
        if name not in _WITH_VALUE and word[:2] in ("-D", "-U", "-I", "-O") and len(word) > 2:
            name, value = word[:2], word[2:]
        elif name in _WITH_VALUE and not equals:
            value = pending.popleft() if pending else ""
        if name in _LISTS:
            words += [each for item in value.split(",") for each in (_LISTS[name], item)]
        elif name in _JOINED:
            words.append(_JOINED[name] + value)
        elif name in _PASSED_ON:
            words += value.replace(",", " ").strip('"').split()
        elif name in _LANGUAGE:
            words += ["-x", "cuda" if value == "cu" else value]
        elif not word.startswith("-") or (word.startswith(_HOSTS_OWN) and name not in _WITH_VALUE):
            words.append(word)
    return words


def as_response_files(arguments: Sequence[str]) -> list[str]:
    """Spells each `--options-file FILE` as GCC's `@FILE`."""
    words: list[str] = []
    for word in arguments:
        if words[-1:] in (["--options-file"], ["-optf"]):
            words[-1] = f"@{word}"
        else:
            words.append(word)
    return words
