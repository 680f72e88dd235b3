void risky();
void safe() noexcept;
struct Guard {
    ~Guard();
};

// expect: landing_pads=0 exception_blocks=0 exception_block_share=0.0 unwinding_calls=0
// expect: exception_instruction_share=0.0 throw_expressions=0 catch_clauses=0
void passes_it_on() { risky(); }

// The call; the destructor and the return; the destructor and the resumed unwinding.
// expect: landing_pads=1 exception_blocks=1 exception_block_share=0.33 unwinding_calls=1
// expect: exception_instruction_share=0.4
void cleans_up() {
    Guard guard;
    risky();
}

// expect: landing_pads=0 unwinding_calls=0
void needs_no_clean_up() {
    Guard guard;
    safe();
}

// A call that may throw is no test, although the handler looks like an `if`'s arm.
// expect: catch_clauses=1 unwinding_calls=1 if_thens=0 if_then_elses=0 nested_ifs=0
void swallows(int *failed) {
    try {
        safe();
        risky();
    } catch (int) {
        *failed = 1;
    }
}

// The throw has an edge to the clean-up, and still never returns.
// expect: throw_expressions=1 noreturn_calls=1
void throws() {
    Guard guard;
    throw 1;
}

// expect: catch_clauses=2 throw_expressions=1
void rethrows() {
    try {
        risky();
    } catch (char) {
    } catch (...) {
        throw;
    }
}

// Its callee's name holds dots, but is no clone's.
int variadic(int, ...);
int calls_out() { return variadic(1); }  // expect: external_calls=1
