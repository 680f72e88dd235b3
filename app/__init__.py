"""Computes feature vectors of C, C++, Fortran and LLVM IR, as Datalog rules define them."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
