from typing import Annotated

from featlog.datalog import plural

from .click_signatures import Option
from .printing import complain


def cache(
    clear: Annotated[bool, Option("--clear", help="Remove every entry.")] = False,
) -> None:
    """Show or clear the cache of facts."""
    from featlog.extractor import MEGABYTE, users_store

    store = users_store()
    files = store.clear() if clear else store.files()
    size = f"{sum(file.size for file in files) / MEGABYTE:.1f} MB"
    if clear:
        complain(f"featlog: removed {plural(len(files), 'file')}, {size}, from {store.folder}")
    else:
        print(f"folder   {store.folder}")
        print(f"entries  {len(files)}")
        print(f"size     {size} of {store.cap / MEGABYTE:g} MB")
