"""Enumerates the source space, by merging the sequences that give the same program."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from featlog.learner import Integers
from featlog.transforms import Version

from ...objectives import Configuration
from .alphabets import SequenceSpace


@dataclass(frozen=True)
class Enumeration:
    sequences: list[Configuration]
    """Each program has the first of its shortest sequences, starting with the empty one."""
    successors: Integers
    """Holds programs x words: what each word makes of each program short of the full length."""


def enumerate_space(files: Sequence[Version], space: SequenceSpace) -> Enumeration:
    """Searches breadth first, so a greater length gives the same programs and more."""
    programs, sequences = [tuple(files)], list[Configuration]([()])
    numbers = {programs[0]: 0}
    successors = []
    # Both lists grow as they are walked.
    for program, sequence in zip(programs, sequences, strict=True):
        if len(sequence) == space.length:
            break
        for word in space.words:
            changed = tuple(file.apply(word) for file in program)
            if changed not in numbers:
                numbers[changed] = len(programs)
                programs.append(changed)
                sequences.append((*sequence, word))
            successors.append(numbers[changed])
    return Enumeration(sequences, np.array(successors, np.int64).reshape(-1, len(space.words)))
