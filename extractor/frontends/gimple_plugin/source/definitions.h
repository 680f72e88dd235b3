// Finds the functions that the user wrote, once the source is parsed and before any is discarded.
#pragma once

#include "tables.h"
#include "text.h"

namespace featlog {

// The trees that the plugin keeps between events, which GCC must not collect.
std::vector<tree> held;

bool lies_in(const std::string &path, const std::vector<std::string> &folders) {
  for (const std::string &folder : folders)
    if (starts_with(path, folder)) return true;
  return false;
}

std::set<std::string> files_with_public_functions;

// The rule is that of `Authorship`, which also works out the folders.
bool is_users(tree declaration) {
  static std::map<std::string, bool> answers;
  expanded_location place = expand_location(DECL_SOURCE_LOCATION(declaration));
  if (!is_known(place)) return false;
  if (!answers.count(place.file)) {
    char *real = lrealpath(place.file);
    answers[place.file] =
        !lies_in(real, request.system_folders) ||
        (lies_in(real, request.flagged_folders) && files_with_public_functions.count(place.file));
    free(real);
  }
  return answers[place.file];
}

// What a constructor's or destructor's clones were made from, or else the function itself.
tree original_of(tree function) {
  return is_cxx() && DECL_CLONED_FUNCTION_P(function) ? DECL_CLONED_FUNCTION(function) : function;
}

// The clone with the best rank has the row. Only the complete one builds the virtual bases.
int rank_among_clones(tree function) {
  if (original_of(function) == function) return 3;  // At -Os the clones may just call it.
  tree name = DECL_NAME(function);
  if (name == complete_ctor_identifier || name == complete_dtor_identifier) return 2;
  return name != deleting_dtor_identifier;
}

bool has_body(cgraph_node *node) {
  return !node->alias && !node->thunk && DECL_SAVED_TREE(node->decl) &&
         (node->definition || is_nested(node->decl));
}

// The body of a coroutine is moved into its actor.
bool is_actor(tree function) {
  return is_cxx() && DECL_ARTIFICIAL(function) && ends_with(linkage_name(function), ".actor");
}

bool is_generated(tree function) {
  if (is_fortran()) return name_of(function)[0] == '_' || linkage_name(function) == "main";
  if (!is_cxx()) return DECL_ARTIFICIAL(function);
  return DECL_ARTIFICIAL(function) && !DECL_LAMBDA_FUNCTION_P(function) && !is_actor(function);
}

// DECL_WEAK also holds for inline functions and templates, whose copies are all alike.
bool is_declared_weak(tree declaration) {
  return lookup_attribute("weak", DECL_ATTRIBUTES(declaration));
}

// These are asked before GCC infers the same of other functions.
struct Promises {
  bool is_pure, is_const, never_returns;

  explicit Promises(tree function)
      : is_pure(DECL_PURE_P(function)),
        is_const(TREE_READONLY(function)),
        never_returns(TREE_THIS_VOLATILE(function)) {}
};
std::map<int, Promises> promises;

struct Definition {
  tree body = NULL_TREE;
  std::string name, file;  // gfortran frees the names of its files before the last event.
  int line = 0;
  std::vector<tree> clones;
  std::vector<std::string> symbols;  // Those of the clones, before any pass has renamed them.
  Definition *origin = nullptr;      // The user's function that GCC made it of.
  Entity entity;
  bool is_used = false, is_stated = false, is_weak = false;
};
// By the uid of the original, and so in the order of the source.
std::map<int, Definition> definitions;

Definition *definition_of(tree function) {
  auto found = definitions.find(DECL_UID(original_of(function)));
  return found == definitions.end() ? nullptr : &found->second;
}

// If a system header declares a function, GCC's C front end gives its definition the header's place.
std::map<std::string, location_t> written_places;

void note_written_place(tree function) {
  if (!function || is_cxx() || current_function_decl) return;
  if (TREE_CODE(function) == FUNCTION_DECL)
    written_places[name_of(function)] = DECL_SOURCE_LOCATION(function);
}

void restore_written_places() {
  cgraph_node *node;
  FOR_EACH_DEFINED_FUNCTION(node) {
    auto found = written_places.find(name_of(node->decl));
    if (found != written_places.end() && DECL_IN_SYSTEM_HEADER(node->decl) &&
        !DECL_EXTERNAL(node->decl))
      DECL_SOURCE_LOCATION(node->decl) = found->second;
  }
}

void note_public_functions() {
  cgraph_node *node;
  FOR_EACH_DEFINED_FUNCTION(node) {
    tree function = node->decl;
    promises.emplace(DECL_UID(function), Promises(function));
    if (!TREE_PUBLIC(function) || DECL_EXTERNAL(function) || DECL_COMDAT(function)) continue;
    if (const char *file = DECL_SOURCE_FILE(function)) files_with_public_functions.insert(file);
  }
}

void find_definitions() {
  restore_written_places();
  note_public_functions();
  cgraph_node *node;
  FOR_EACH_FUNCTION(node) {
    tree function = node->decl;
    if (!has_body(node) || !is_users(function) || is_generated(function)) continue;
    promises.emplace(DECL_UID(function), Promises(function));
    tree &best = definitions[DECL_UID(original_of(function))].body;
    if (!best || rank_among_clones(function) > rank_among_clones(best)) best = function;
  }
  FOR_EACH_FUNCTION(node) {
    if (Definition *definition = definition_of(node->decl)) {
      if (node->definition || node->decl == definition->body)
        definition->clones.push_back(node->decl);
      held.push_back(node->decl);
    }
  }
  std::map<std::string, int> uses_of_name;
  for (auto &entry : definitions) {
    Definition &definition = entry.second;
    definition.entity = new_entity();
    definition.name = function_name(definition.body);
    definition.file = DECL_SOURCE_FILE(definition.body);
    definition.is_weak = is_declared_weak(definition.body);
    definition.line = DECL_SOURCE_LINE(definition.body);
    for (tree clone : definition.clones) definition.symbols.push_back(linkage_name(clone));
#ifdef DECL_RAMP_FN
    if (tree ramp = is_actor(definition.body) ? DECL_RAMP_FN(definition.body) : NULL_TREE)
      definition.origin = definition_of(ramp);
#endif
    // Demangling drops what tells apart two local classes of one name.
    int count = ++uses_of_name[definition.name];
    if (count > 1 && is_cxx()) definition.name += " #" + std::to_string(count);
  }
}

void note_used_definitions() {
  for (auto &entry : definitions) {
    cgraph_node *node = cgraph_node::get(entry.second.body);
    entry.second.is_used = node && node->analyzed;
  }
}

void state_definitions() {
  for (const auto &entry : definitions) {
    const Definition &each = entry.second;
    Path file = {each.file.c_str()};
    if (each.is_stated)
      state("#function", {file, each.name, each.line, each.entity});
    else
      state("#discarded", {file, each.name, each.line, !each.is_used});
    if (const Definition *origin = each.origin)
      state("#origin",
            {file, each.name, each.line, Path{origin->file.c_str()}, origin->name, origin->line});
  }
}

}  // namespace featlog
