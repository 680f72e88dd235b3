// States C++'s classes: their bases, and what their virtual tables hold.
#pragma once

#include "symbols.h"

namespace featlog {

// A primary base has no table of its own, and uses the start of its heir's.
tree table_holder(tree base) {
  while (!BINFO_VTABLE(base) && BINFO_INHERITANCE_CHAIN(base)) base = BINFO_INHERITANCE_CHAIN(base);
  return base;
}

void state_virtual_tables(tree type) {
  std::set<std::vector<uint32_t>> stated;  // A class may hold one base twice.
  for (tree base = TYPE_BINFO(type); base; base = TREE_CHAIN(base)) {
    uint32_t slots = list_length(BINFO_VIRTUALS(TYPE_BINFO(BINFO_TYPE(base))));
    tree entry = BINFO_VIRTUALS(table_holder(base));
    for (uint32_t slot = 0; entry && slot < slots; slot++, entry = TREE_CHAIN(entry)) {
      tree overrider = BV_FN(entry);
      while (DECL_THUNK_P(overrider)) overrider = THUNK_TARGET(overrider);
      Entity seen_as = type_entity(BINFO_TYPE(base)), target = function_entity(overrider);
      if (stated.insert({seen_as.number, slot, target.number}).second)
        state("vtable_entry", {type_entity(type), seen_as, slot, target});
    }
  }
}

void state_class(tree type) {
  if (!is_class(type) || !COMPLETE_TYPE_P(type) || !TYPE_BINFO(type) || !TYPE_MAIN_DECL(type))
    return;
  Entity entity = type_entity(type);
  state_place("class_location", entity, DECL_SOURCE_LOCATION(TYPE_MAIN_DECL(type)));
  if (is_users(TYPE_MAIN_DECL(type)) && !CLASSTYPE_LAMBDA_EXPR(type)) state("user_class", {entity});
  if (TYPE_FINAL_P(type)) state("final_class", {entity});
  tree base;
  for (int k = 0; BINFO_BASE_ITERATE(TYPE_BINFO(type), k, base); k++) {
    state("base_class", {entity, k + 1, type_entity(BINFO_TYPE(base))});
    if (BINFO_VIRTUAL_P(base)) state("virtual_base", {entity, type_entity(BINFO_TYPE(base))});
  }
  state_virtual_tables(type);
}

void finish_structs() {
  while (!unfinished_structs.empty()) {
    tree type = unfinished_structs.back();
    unfinished_structs.pop_back();
    state_members(type);
    state_class(type);
  }
}

std::vector<tree> parsed_classes;

void note_parsed_type(tree type) {
  if (!type || !is_class(type) || !COMPLETE_TYPE_P(type)) return;
  parsed_classes.push_back(type);
  held.push_back(type);
}

// A class belongs to the hierarchy even if no function of this unit mentions it.
void state_users_classes() {
  varpool_node *node;
  if (is_cxx())
    FOR_EACH_VARIABLE(node) {
      if (DECL_VIRTUAL_P(node->decl)) note_parsed_type(DECL_CONTEXT(node->decl));
    }
  for (tree type : parsed_classes)
    if (TYPE_MAIN_DECL(type) && is_users(TYPE_MAIN_DECL(type)) && !uses_template_parms(type))
      type_entity(type);
  finish_structs();
}

}  // namespace featlog
