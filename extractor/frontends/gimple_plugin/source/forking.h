// Compiles the functions that GCC discards in copies of the process, so the unit is parsed once.
#pragma once

#include "definitions.h"

namespace featlog {

enum Fate : char { STATED, DISCARDED, UNUSED };

// The definitions that were found after parsing. All the copies share the memory of their fates.
std::vector<const Definition *> followed;
Fate *fates;
// In a copy that keeps functions, this is the fate that they had.
Fate fate_of_kept = STATED;

bool may_be_unused(const Definition &definition) {
  tree body = definition.body;
  if (TREE_PUBLIC(body) && !DECL_EXTERNAL(body) && !DECL_COMDAT(body)) return false;
  for (tree clone : definition.clones)
    if (TREE_USED(clone) || DECL_VIRTUAL_P(clone)) return false;
  return true;
}

// A discarded function is wanted from the first unit that defines it, unless a later one uses it.
bool is_met_first(const Definition &definition) {
  static std::map<std::string, bool> answers;
  if (!answers.count(definition.file)) {
    char *real = lrealpath(definition.file.c_str());
    answers[definition.file] = !request.files_met.count(real);
    free(real);
  }
  return answers[definition.file];
}

// A program's first unit may be its only one, and then all its functions are wanted, however many.
template <typename Test>
bool are_likely_wanted(Test is_discarded) {
  size_t count = 0;
  bool is_any_new = false;
  for (size_t k = 0; k < followed.size(); k++)
    if (is_discarded(k)) count++, is_any_new |= is_met_first(*followed[k]);
  return is_any_new && (count <= request.most_kept_ahead || request.files_met.empty());
}

void report_fates() {
  if (fate_of_kept) return state("#kept_ahead", {fate_of_kept == UNUSED});
  for (size_t k = 0; fates && k < followed.size(); k++)
    fates[k] = followed[k]->is_stated ? STATED : followed[k]->is_used ? DISCARDED : UNUSED;
}

int status_of(pid_t copy) {
  int status = 0;
  while (waitpid(copy, &status, 0) < 0)
    if (errno != EINTR) _exit(FATAL_EXIT_CODE);
  return status;
}

void keep_those_with(Fate fate) {
  fate_of_kept = fate;
  for (size_t k = 0; k < followed.size(); k++)
    if (fates[k] == fate) request.kept.insert(followed[k]->name);
  lang_hooks.finish = [] {};  // The first copy has listed the files that were read.
  // If this copy fails, featlog compiles the unit again, and gets the messages from there.
  dup2(open("/dev/null", O_WRONLY), STDERR_FILENO);
}

// Returns in one copy for the build as it is, and then in one for each fate of discarded functions.
// They run one after the other. The process itself only waits, and ends as the first copy did.
void fork_for_discarded() {
  for (const auto &entry : definitions) followed.push_back(&entry.second);
  if (!are_likely_wanted([](size_t k) { return may_be_unused(*followed[k]); })) return;
  void *shared =
      mmap(nullptr, definitions.size(), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
  if (shared == MAP_FAILED) return;
  fates = static_cast<Fate *>(shared);
  fflush(nullptr);
  pid_t first = fork();
  if (first <= 0) return;
  int status = status_of(first);
  if (WIFSIGNALED(status)) {
    signal(WTERMSIG(status), SIG_DFL);
    raise(WTERMSIG(status));
  }
  for (Fate fate : {DISCARDED, UNUSED}) {
    if (status || !are_likely_wanted([&](size_t k) { return fates[k] == fate; })) continue;
    pid_t copy = fork();
    if (copy == 0) return keep_those_with(fate);
    if (copy < 0 || status_of(copy)) break;
  }
  _exit(WIFEXITED(status) ? WEXITSTATUS(status) : FATAL_EXIT_CODE);
}

}  // namespace featlog
