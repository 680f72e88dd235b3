// Finds the functions that GCC's passes make of the user's: clones, split parts and OpenMP bodies.
// GCC names each by the symbol of its origin and a suffix, as in `f.part.0` or `f._omp_fn.1`.
#pragma once

#include "definitions.h"

namespace featlog {

// The length of the definition's symbol that `symbol` extends, or 0.
size_t shared_stem(const std::string &symbol, const Definition &definition) {
  auto stem = [&](const std::string &own) {
    return symbol.size() > own.size() && symbol[own.size()] == '.' && starts_with(symbol, own)
               ? own.size()
               : 0;
  };
  if (is_nested(definition.body))  // Its symbol has a number, once something has asked for it.
    return DECL_ASSEMBLER_NAME_SET_P(definition.body) ? stem(symbol_of(definition.body)) : 0;
  size_t longest = 0;
  for (const std::string &own : definition.symbols) longest = std::max(longest, stem(own));
  return longest;
}

void add_offshoot(tree function, Definition *origin, const std::string &suffix) {
  Definition &made = definitions[DECL_UID(function)];
  made.body = function;
  made.clones = {function};
  made.origin = origin;
  made.entity = new_entity();
  made.file = origin->file;
  made.line = origin->line;
  made.is_used = true;
  bool is_mangled = is_cxx() && starts_with(symbol_of(function), "_Z");
  made.name = origin->name + (is_mangled ? " [clone " + suffix + "]" : suffix);
  // Each clone of a constructor can have offshoots with the same suffix.
  static std::map<std::string, int> uses_of_name;
  int count = ++uses_of_name[made.name + std::to_string(made.line)];
  if (count > 1) made.name += " #" + std::to_string(count);
  held.push_back(function);
}

// Like `definition_of`, but a function that a pass has made of the user's becomes a definition.
Definition *definition_or_offshoot(tree function) {
  if (Definition *known = definition_of(function)) return known;
  bool was_parsed = promises.count(DECL_UID(function));
  if (was_parsed || !DECL_ASSEMBLER_NAME_SET_P(function)) return nullptr;
  std::string symbol = symbol_of(function);
  if (symbol.find('.') == std::string::npos || ends_with(symbol, ".resolver")) return nullptr;
  Definition *origin = nullptr;
  size_t longest = 0;
  for (auto &entry : definitions) {
    size_t stem = shared_stem(symbol, entry.second);
    if (stem > longest) origin = &entry.second, longest = stem;
  }
  if (origin) add_offshoot(function, origin, symbol.substr(longest));
  return definition_of(function);
}

// These are called in place of a function: an alias that the user has declared, GCC's local alias,
// and the dispatcher of its versions for several processors.
tree behind_stand_in(tree function) {
  cgraph_node *node = cgraph_node::get(function);
  if (!node) return function;
  if (node->dispatcher_function)
    for (auto *version = node->function_version(); version; version = version->next)
      if (definition_of(version->this_node->decl)) return version->this_node->decl;
  bool is_local_alias = node->alias && symbol_of(function).find(".localalias") != std::string::npos;
  tree attributes = DECL_ATTRIBUTES(function);
  bool is_declared_alias = node->alias && node->analyzed && lookup_attribute("alias", attributes) &&
                           !lookup_attribute("ifunc", attributes) &&
                           definition_of(node->ultimate_alias_target()->decl);
  return is_local_alias || is_declared_alias ? node->ultimate_alias_target()->decl : function;
}

}  // namespace featlog
