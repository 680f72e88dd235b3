"""The front end that parses preprocessed C. `__init__.pyi` lists what the C rewriter may use."""
