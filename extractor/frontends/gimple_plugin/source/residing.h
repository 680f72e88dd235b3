// Lets one process load the standard headers, and then compile many snippets in copies of itself.
// resident_gcc.py is the other side.
#pragma once

#include "forking.h"

namespace featlog {

// Returns in a new copy for each byte of standard input, and answers with a line once it ends.
void serve() {
  main_input_filename = xstrdup(request.source.c_str());
  fflush(nullptr);
  for (char byte; read(STDIN_FILENO, &byte, 1) == 1;) {
    pid_t copy = fork();
    if (copy < 0) break;
    if (copy == 0) {
      dup2(STDERR_FILENO, STDOUT_FILENO);
      return read_request(std::string(request.path).c_str());
    }
    int status = status_of(copy);
    if (dprintf(STDOUT_FILENO, "%d\n", WIFEXITED(status) ? WEXITSTATUS(status) : -1) < 0) break;
  }
  _exit(SUCCESS_EXIT_CODE);
}

void on_include(void *name, void *) {
  if (request.gate == static_cast<const char *>(name)) serve();
}

// GCC would instantiate the templates that the standard headers use at the end of each snippet. At
// the end of those headers, the instances are precompiled with them.
void on_pragmas(void *, void *) {
  if (!is_cxx()) return;
  auto instantiate = [](cpp_reader *) { instantiate_pending_templates(0); };
  c_register_pragma("featlog", "instantiate", instantiate);
}

}  // namespace featlog
