// States what the functions of a unit share: other functions, and global variables.
#pragma once

#include "offshoots.h"
#include "types.h"

namespace featlog {

void state_attributes(Entity entity, tree function) {
  for (const char *name : {"always_inline", "noinline", "hot", "cold"})
    if (lookup_attribute(name, DECL_ATTRIBUTES(function)))
      state("function_attribute", {entity, name});
  auto found = promises.find(DECL_UID(function));
  Promises promised = found == promises.end() ? Promises(function) : found->second;
  if (promised.is_pure) state("function_attribute", {entity, "pure"});
  if (promised.is_const) state("function_attribute", {entity, "const"});
  if (promised.never_returns) state("function_attribute", {entity, "noreturn"});
  if (DECL_DECLARED_INLINE_P(function)) state("inline_function", {entity});
}

void state_cxx_function(Entity entity, tree function) {
  tree owner = DECL_CONTEXT(function);
  if (!DECL_LANG_SPECIFIC(function)) return;
  if (DECL_TEMPLATE_INFO(function) && !DECL_TEMPLATE_SPECIALIZATION(function) &&
      DECL_USE_TEMPLATE(function))
    state("template_instance", {entity});
  if (DECL_COMDAT(function) && promises.count(DECL_UID(function)))
    state("mergeable_definition", {entity});
  if (!owner || !is_class(owner)) return;
  state("member_function", {entity, type_entity(owner)});
  auto flag = [&](bool holds, const char *name) {
    if (holds) state("member_flag", {entity, name});
  };
  flag(DECL_CXX_CONSTRUCTOR_P(function), "constructor");
  flag(DECL_CXX_DESTRUCTOR_P(function), "destructor");
  flag(DECL_LAMBDA_FUNCTION_P(function), "lambda");
  flag(DECL_STATIC_FUNCTION_P(function), "static");
  function = original_of(function);  // One of a destructor's clones is never virtual.
  flag(DECL_VIRTUAL_P(function), "virtual");
  flag(DECL_PURE_VIRTUAL_P(function), "pure_virtual");
  flag(DECL_FINAL_P(function), "final");
}

void state_function(Entity entity, tree function, const std::string &name) {
  state("function_name", {entity, name});
  state_place("function_location", entity, DECL_SOURCE_LOCATION(function));
  state("return_type", {entity, type_entity(TREE_TYPE(TREE_TYPE(function)))});
  if (!TREE_PUBLIC(function)) state("static_function", {entity});
  if (stdarg_p(TREE_TYPE(function))) state("variadic_function", {entity});
  state_attributes(entity, function);
  if (is_cxx()) state_cxx_function(entity, function);
  if (is_nested(function)) return;
  identify(entity, "function " + name);
  state("#callable", {name, entity});
}

void state_linkage_name(Entity entity, tree function) {
  static std::set<std::string> stated;
  std::string name = linkage_name(function);
  if (stated.insert(std::to_string(entity.number) + ' ' + name).second)
    state("linkage_name", {entity, name});
}

// The clones of a constructor are one function. So are gfortran's declarations of one procedure.
std::string key_of(tree function) {
  if (is_fortran() && TREE_PUBLIC(function)) return linkage_name(function);
  return std::to_string(DECL_UID(original_of(function)));
}

Definition *definition_behind(tree function) {
  static std::map<std::string, Definition *> by_key;
  if (by_key.empty())
    for (auto &entry : definitions) by_key[key_of(entry.second.body)] = &entry.second;
  auto found = by_key.find(key_of(function));
  return found == by_key.end() ? definition_or_offshoot(function) : found->second;
}

Entity function_entity(tree function) {
  static std::unordered_map<unsigned, Entity> by_uid;
  static std::unordered_map<std::string, Entity> by_key;
  function = behind_stand_in(function);
  if (Entity entity = by_uid[DECL_UID(function)]) return entity;
  Entity &entity = by_key[key_of(function)];
  if (!entity) {
    if (Definition *own = definition_behind(function)) {
      state_function(entity = own->entity, own->body, own->name);
      for (tree clone : own->clones) state_linkage_name(entity, clone);
      if (own->origin) state("function_origin", {entity, function_entity(own->origin->body)});
    } else {
      state_function(entity = new_entity(), function, function_name(function));
    }
  }
  state_linkage_name(entity, function);
  return by_uid[DECL_UID(function)] = entity;
}

std::string variable_name(tree variable) {
  if (DECL_NAME(variable)) return name_of(variable);
  bool is_result = TREE_CODE(variable) == RESULT_DECL;
  return is_result ? "<retval>" : "D." + std::to_string(DECL_UID(variable));
}

void state_variable(Entity entity, const char *storage, const std::string &name, tree type) {
  state("variable", {entity, storage});
  state("variable_name", {entity, name});
  state("variable_type", {entity, type_entity(type)});
  if (POINTER_TYPE_P(type) && TYPE_RESTRICT(type)) state("restrict_variable", {entity});
}

struct Global {
  Entity entity;
  bool is_stated = false;
};
// By the uid that points-to sets use, which a variable shares with its aliases.
std::map<unsigned, Global> globals;

// A later function may yet name it. If none does, it is opaque.
Entity variable_in_set(unsigned uid) {
  Global &global = globals[uid];
  return global.entity ? global.entity : global.entity = new_entity();
}

Entity global_entity(tree variable) {
  Entity entity = variable_in_set(DECL_PT_UID(variable));
  bool &is_stated = globals[DECL_PT_UID(variable)].is_stated;
  if (is_stated) return entity;
  is_stated = true;
  bool is_inside = decl_function_context(variable) && !DECL_EXTERNAL(variable);
  const char *storage = TREE_PUBLIC(variable) && !is_inside ? "extern" : "static";
  state_variable(entity, storage, variable_name(variable), TREE_TYPE(variable));
  if (!DECL_NAME(variable)) return entity;
  if (!DECL_ARTIFICIAL(variable))
    state_place("variable_location", entity, DECL_SOURCE_LOCATION(variable));
  std::string place = std::to_string(DECL_SOURCE_LINE(variable)) + ':' +
                      std::to_string(DECL_SOURCE_COLUMN(variable)) + ' ' + name_of(variable);
  identify(entity, "variable " + (TREE_PUBLIC(variable) ? linkage_name(variable) : place));
  return entity;
}

void state_opaque_variables() {
  for (const auto &entry : globals) {
    if (entry.second.is_stated) continue;
    state("variable", {entry.second.entity, "opaque"});
    state("variable_name", {entry.second.entity, "D." + std::to_string(entry.first)});
  }
}

}  // namespace featlog
