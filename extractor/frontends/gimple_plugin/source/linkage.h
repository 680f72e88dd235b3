// States the symbols that a linker joins, and the addresses in their initial values.
#pragma once

#include "symbols.h"

namespace featlog {

// By uid. A variable shares its symbol with its aliases.
std::map<unsigned, Entity> variable_symbols, function_symbols;

Entity symbol_entity(tree declaration);

// The innermost member of a struct that a part of an initial value lies in.
struct Member {
  std::string struct_name;
  int64_t bits = 0, position = 0;
};

Member member_at(tree type, tree field) {
  if (TREE_CODE(type) != RECORD_TYPE) return {};
  std::vector<tree> fields = fields_of(type);
  for (size_t k = 0; k < fields.size(); k++)
    if (fields[k] == field)
      return {name_of_type(type), constant(TYPE_SIZE(type)), int64_t(k + 1)};
  return {};
}

void state_initial_addresses(Entity holder, tree value, const Member &member) {
  if (!value || CONSTANT_CLASS_P(value)) return;
  if (VAR_OR_FUNCTION_DECL_P(value)) {
    static std::set<std::tuple<uint32_t, std::string, int64_t, int64_t, uint32_t>> stated;
    Entity target = symbol_entity(value);
    const std::string &name = member.struct_name;
    if (stated.emplace(holder.number, name, member.bits, member.position, target.number).second)
      state("initial_address", {holder, name, member.bits, member.position, target});
  } else if (TREE_CODE(value) == CONSTRUCTOR) {
    tree type = TYPE_MAIN_VARIANT(TREE_TYPE(value));
    for (unsigned k = 0; k < CONSTRUCTOR_NELTS(value); k++) {
      constructor_elt *part = CONSTRUCTOR_ELT(value, k);
      if (!part->value || CONSTANT_CLASS_P(part->value)) continue;
      bool is_array = TREE_CODE(type) == ARRAY_TYPE;
      state_initial_addresses(holder, part->value, is_array ? member : member_at(type, part->index));
    }
  } else if (TREE_CODE(value) == COMPOUND_LITERAL_EXPR) {
    state_initial_addresses(holder, COMPOUND_LITERAL_EXPR_DECL(value), member);
  } else if (EXPR_P(value)) {
    for (int k = 0; k < TREE_OPERAND_LENGTH(value); k++)
      state_initial_addresses(holder, TREE_OPERAND(value, k), member);
  }
}

void name_external(Entity entity, tree declaration) {
  state("symbol_name", {entity, Path{main_input_filename}, linkage_name(declaration)});
  state("symbol_flag", {entity, "external"});
}

// Variables whose initial values are yet to be stated. A long list would overflow the stack.
std::vector<tree> unread_variables;

Entity variable_symbol(tree variable) {
  // An alias shares its target's uid only once GCC has computed points-to sets.
  varpool_node *node = is_global_var(variable) ? varpool_node::get(variable) : nullptr;
  if (node && node->alias) {
    tree target = node->analyzed ? node->ultimate_alias_target()->decl : node->alias_target;
    if (target && VAR_P(target) && target != variable) {
      Entity shared = variable_symbol(target);
      return variable_symbols[DECL_PT_UID(variable)] = shared;
    }
  }
  Entity &entity = variable_symbols[DECL_PT_UID(variable)];
  if (entity) return entity;
  entity = new_entity();
  state("symbol_flag", {entity, "variable"});
  if (!TREE_READONLY(variable)) state("symbol_flag", {entity, "writable"});
  if (TREE_PUBLIC(variable)) {
    name_external(entity, variable);
  } else {
    expanded_location place = expand_location(DECL_SOURCE_LOCATION(variable));
    std::string name = name_of(variable) + ' ' + std::to_string(place.line) + ':' +
                       std::to_string(place.column);
    state("symbol_name", {entity, Path{is_known(place) ? place.file : main_input_filename}, name});
  }
  unread_variables.push_back(variable);
  return entity;
}

Entity symbol_entity(tree declaration) {
  if (VAR_P(declaration)) return variable_symbol(declaration);
  tree function = behind_stand_in(declaration);
  Definition *own = definition_of(function);
  Entity &entity = function_symbols[DECL_UID(own ? own->body : function)];
  if (entity) return entity;
  entity = new_entity();
  if (TREE_PUBLIC(function)) name_external(entity, function);
  return entity;
}

void state_initial_values() {
  while (!unread_variables.empty()) {
    tree variable = unread_variables.back();
    unread_variables.pop_back();
    if (DECL_EXTERNAL(variable) || DECL_INITIAL(variable) == error_mark_node) continue;
    Entity entity = variable_symbol(variable);
    if (!is_declared_weak(variable)) state("symbol_flag", {entity, "defined"});
    state_initial_addresses(entity, DECL_INITIAL(variable), {});
  }
}

// keeping.h makes such variables, which are no part of the program.
bool keeps_function(tree variable) {
  return DECL_SOURCE_LOCATION(variable) == UNKNOWN_LOCATION &&
         starts_with(name_of(variable), "featlog_");
}

void note_unseen_use(symtab_node *used) {
  static std::set<uint32_t> stated;
  if (!VAR_P(used->decl) && !definition_of(used->decl)) return;
  Entity entity = symbol_entity(used->decl);
  if (stated.insert(entity.number).second) state("symbol_flag", {entity, "used_unseen"});
}

// This runs before the interprocedural passes, which inline calls and drop initial values.
void state_symbols() {
  symtab_node *node;
  FOR_EACH_SYMBOL(node) {
    if (VAR_P(node->decl) && !keeps_function(node->decl)) variable_symbol(node->decl);
    cgraph_node *function = dyn_cast<cgraph_node *>(node);
    if (function ? definition_of(node->decl) != nullptr : !node->alias) continue;
    ipa_ref *reference;
    for (int k = 0; node->iterate_reference(k, reference); k++) note_unseen_use(reference->referred);
    for (cgraph_edge *call = function ? function->callees : nullptr; call; call = call->next_callee)
      note_unseen_use(call->callee);
  }
  state_initial_values();
}

// Low levels of optimisation leave the flag off too, which says nothing about the code.
bool obeys_aliasing_rules() {
  return flag_strict_aliasing || !global_options_set.x_flag_strict_aliasing;
}

// A variable that a pass has made since then has no symbol, so nothing is known of its value.
void link_symbols() {
  for (const auto &entry : variable_symbols) {
    auto found = globals.find(entry.first);
    if (found != globals.end() && found->second.is_stated)
      state("symbol_variable", {entry.second, found->second.entity});
  }
  for (const auto &entry : definitions) {
    if (!entry.second.is_stated) continue;
    Entity &entity = function_symbols[DECL_UID(entry.second.body)];
    state("symbol_function", {entity ? entity : entity = new_entity(), entry.second.entity});
    if (entry.second.is_weak) state("weak_function", {entry.second.entity});
    if (obeys_aliasing_rules()) state("symbol_flag", {entity, "strict_aliasing"});
  }
}

}  // namespace featlog
