// Makes GCC compile functions that it would discard, and finds those that it then refuses.
#pragma once

#include "definitions.h"

namespace featlog {

void take_address(tree function, int number) {
  tree name = get_identifier(("featlog_" + std::to_string(number)).c_str());
  tree holder = build_decl(UNKNOWN_LOCATION, VAR_DECL, name, ptr_type_node);
  SET_DECL_ASSEMBLER_NAME(holder, name);
  TREE_STATIC(holder) = TREE_PUBLIC(holder) = TREE_ADDRESSABLE(function) = 1;
  DECL_INITIAL(holder) = fold_convert(ptr_type_node, build_fold_addr_expr(function));
  varpool_node::finalize_decl(holder);
}

void keep_requested() {
  for (const auto &entry : definitions) {
    if (!request.kept.count(entry.second.name)) continue;
    tree function = entry.second.body;
    DECL_EXTERNAL(function) = 0;  // An inline function is then this unit's to compile.
    if (is_nested(function))      // It has no constant address.
      cgraph_node::get(function)->force_output = true;
    else
      take_address(function, entry.first);
  }
}

// By uid, as they were before inlining.
std::multimap<int, int> mentioned_by;

void note_mentions() {
  if (request.kept.empty() || !mentioned_by.empty()) return;
  symtab_node *node;
  FOR_EACH_SYMBOL(node) {
    int user = DECL_UID(node->decl);
    ipa_ref *reference;
    for (int k = 0; node->iterate_reference(k, reference); k++)
      mentioned_by.emplace(DECL_UID(reference->referred->decl), user);
    if (cgraph_node *caller = dyn_cast<cgraph_node *>(node))
      for (cgraph_edge *call = caller->callees; call; call = call->next_callee)
        mentioned_by.emplace(DECL_UID(call->callee->decl), user);
  }
}

// Tells which of the user's functions each one makes GCC compile, perhaps through other symbols.
void state_needs() {
  std::map<int, const Definition *> owners;
  for (const auto &entry : definitions)
    for (tree clone : entry.second.clones) owners[DECL_UID(clone)] = &entry.second;
  for (const auto &used : owners) {
    if (!request.kept.count(used.second->name)) continue;
    std::set<int> seen = {used.first};
    for (std::vector<int> pending = {used.first}; !pending.empty();) {
      auto users = mentioned_by.equal_range(pending.back());
      pending.pop_back();
      for (auto user = users.first; user != users.second; ++user) {
        if (!seen.insert(user->second).second) continue;
        auto own = owners.find(user->second);
        if (own == owners.end())
          pending.push_back(user->second);
        else
          state("#needs", {own->second->name, used.second->name});
      }
    }
  }
}

// For each function in which GCC found an error, how many errors came before.
std::map<int, int> failures;

// Called before each pass, and at the end.
void note_errors() {
  static int errors_seen, errors_hidden, last_function;
  static bool was_inlining;
  int errors = errorcount + sorrycount + errors_hidden;
  if (errors > errors_seen) failures.emplace(last_function, errors_seen);
  errors_seen = errors;
  // After one error GCC would inline no more, and a header may have hundreds that it can't inline.
  if (was_inlining) errors_hidden += std::exchange(errorcount, 0);
  was_inlining = current_pass && !strcmp(current_pass->name, "einline");
  tree function = current_function_decl;
  last_function =
      !function ? 0 : DECL_UID(definition_of(function) ? function : DECL_ORIGIN(function));
}

bool has_failed() { return seen_error() || !failures.empty(); }

// A kept function that fails is to blame. For any other, those are that lead to it.
void state_refused() {
  if (failures.empty()) return;
  note_mentions();
  std::map<int, std::string> kept;
  for (const auto &entry : definitions)
    if (request.kept.count(entry.second.name))
      kept[DECL_UID(entry.second.body)] = entry.second.name;
  std::set<int> seen;
  for (const auto &failure : failures) {
    for (std::vector<int> pending = {failure.first}; !pending.empty();) {
      int uid = pending.back();
      pending.pop_back();
      if (!seen.insert(uid).second) continue;
      if (kept.count(uid)) state("#refused", {kept[uid], failure.second});
      if (kept.count(uid) && uid == failure.first) continue;
      auto users = mentioned_by.equal_range(uid);
      for (auto user = users.first; user != users.second; ++user) pending.push_back(user->second);
    }
  }
}

}  // namespace featlog
