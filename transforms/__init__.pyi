from .program_version import (
    Note as Note,
    Version as Version,
    check_sequence as check_sequence,
    load as load,
)
from .transformations import TRANSFORMATIONS as TRANSFORMATIONS
from .transformed_files import (
    check_destination as check_destination,
    include_hint as include_hint,
    patch as patch,
)
