// These hold at the stage `source`.
void ext(void);
static void leaf(void) { ext(); }  // expect: caller_size=1 caller_height=0 file_functions=3
static void middle(void) { leaf(); }  // expect: callee_users=1 callee_expanded_users=2 file_calls=3

void top(int x) {
    if (x) middle();  // expect: caller_conditional_blocks=2 callee_entry_size=1 call_unit_growth=-1
    middle();  // expect: callee_users=2 callee_expanded_users=2 caller_height=2
}
