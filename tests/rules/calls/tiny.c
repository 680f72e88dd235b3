// These hold at the stage `source`.
static void leaf(void) {}
void top(void) { leaf(); }  // expect: file_functions=2 file_calls=1 callee_expanded_users=1
