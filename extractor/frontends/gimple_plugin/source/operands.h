// States the variables, operands and points-to sets of one function.
#pragma once

#include "symbols.h"

namespace featlog {

// The bits of an integer, if there are no more than 64.
bool fits_a_number(tree integer, int64_t *value) {
  *value = tree_fits_shwi_p(integer) ? tree_to_shwi(integer) : TREE_INT_CST_LOW(integer);
  return tree_fits_shwi_p(integer) || tree_fits_uhwi_p(integer);
}

std::vector<tree> parts_of(tree operand) {
  std::vector<tree> parts;
  auto add = [&](int position) {
    if (tree part = TREE_OPERAND(operand, position)) parts.push_back(part);
  };
  switch (TREE_CODE(operand)) {
    case CONSTRUCTOR:
      for (unsigned k = 0; k < CONSTRUCTOR_NELTS(operand); k++)
        parts.push_back(CONSTRUCTOR_ELT(operand, k)->value);
      break;
    case TARGET_MEM_REF: add(0), add(2), add(4); break;
    case ARRAY_REF:
    case ARRAY_RANGE_REF:
    case WITH_SIZE_EXPR: add(0), add(1); break;
    default:
      if (EXPR_P(operand) && TREE_OPERAND_LENGTH(operand)) add(0);
      if (COMPARISON_CLASS_P(operand)) add(1);
  }
  return parts;
}

bool is_variable(tree operand) {
  return VAR_P(operand) || TREE_CODE(operand) == PARM_DECL || TREE_CODE(operand) == RESULT_DECL;
}

bool is_indirection(tree operand) {
  return TREE_CODE(operand) == MEM_REF || TREE_CODE(operand) == TARGET_MEM_REF;
}

bool is_volatile(tree operand) {
  if (TREE_CODE(operand) == COMPONENT_REF)
    operand = TREE_OPERAND(operand, 1);
  else if (!is_variable(operand) && !is_indirection(operand))
    return false;
  return TREE_THIS_VOLATILE(operand) || TYPE_VOLATILE(strip_array_types(TREE_TYPE(operand)));
}

// A string's type has no length, since one that names the source would depend on its folder.
Entity type_of_operand(tree operand) {
  if (TREE_CODE(operand) == ADDR_EXPR) {
    tree object = TREE_OPERAND(operand, 0);
    return pointer_to(TREE_CODE(object) == STRING_CST ? type_of_operand(object)
                                                      : type_entity(TREE_TYPE(object)));
  }
  if (TREE_CODE(operand) != STRING_CST) return type_entity(TREE_TYPE(operand));
  Shape shape;
  shape.kind = "array", shape.element = type_entity(TREE_TYPE(TREE_TYPE(operand)));
  return untagged_type(shape);
}

class Operands {
 public:
  Operands(function *fun, Entity owner) : fun(fun), owner(owner) {}

  Entity variable(tree declaration) {
    if (is_global_var(declaration)) return global_entity(declaration);
    Entity &entity = variables[declaration];
    if (entity) return entity;
    std::string name = variable_name(declaration);
    bool is_parameter =
        TREE_CODE(declaration) == PARM_DECL && declaration != fun->static_chain_decl;
    const char *storage = is_parameter ? "parameter" : is_identifier(name) ? "local" : "temporary";
    entity = new_local(storage, name, TREE_TYPE(declaration));
    tree home = decl_function_context(DECL_ORIGIN(declaration));
    if (is_identifier(name) && home && DECL_ORIGIN(home) == DECL_ORIGIN(fun->decl))
      state_place("variable_location", entity, DECL_SOURCE_LOCATION(declaration));
    return entity;
  }

  Entity operator()(tree operand) {
    if (Entity entity = by_tree[operand]) return entity;
    std::string text = operand_text(operand);
    std::vector<Entity> parts;
    for (tree part : parts_of(operand)) parts.push_back((*this)(part));
    bool is_unique = TREE_CODE(operand) == SSA_NAME || DECL_P(operand);
    Entity &entity = is_unique ? by_tree[operand] : by_form[form_of(operand, text, parts)];
    if (!entity) state_operand(entity = new_entity(owner), operand, text, parts);
    return by_tree[operand] = entity;
  }

  Entity memory_set(const pt_solution &set) {
    std::vector<const char *> flags = flags_of(set);
    std::vector<unsigned> members;
    unsigned uid;
    bitmap_iterator at;
    if (set.vars && !set.anything)
      EXECUTE_IF_SET_IN_BITMAP(set.vars, 0, uid, at) members.push_back(uid);
    std::string form;
    for (const char *flag : flags) form += flag;
    for (unsigned member : members) form += ' ' + std::to_string(member);
    Entity &entity = memory_sets[form];
    if (entity) return entity;
    entity = new_entity(owner);
    for (const char *flag : flags) state("memory_set_flag", {entity, flag});
    for (unsigned member : members) state_set_member(entity, member);
    return entity;
  }

 private:
  function *fun;
  Entity owner;
  std::unordered_map<tree, Entity> variables, by_tree;
  std::unordered_map<std::string, Entity> by_form, memory_sets;
  std::multimap<unsigned, tree> by_alias_uid;

  Entity new_local(const char *storage, const std::string &name, tree type) {
    Entity entity = new_entity(owner);
    state_variable(entity, storage, name, type);
    state("variable_function", {entity, owner});
    return entity;
  }

  // Operands are equal if GCC prints them alike, as in a dump, and the text hides no difference.
  static std::string form_of(tree operand, std::string form, const std::vector<Entity> &parts) {
    auto add = [&](int64_t detail) { form += '\0' + std::to_string(detail); };
    tree type = TREE_TYPE(operand);
    add(TREE_CODE(operand));
    for (Entity part : parts) add(part.number);
    if (TREE_CODE(operand) == COMPONENT_REF) add(DECL_UID(TREE_OPERAND(operand, 1)));
    if (TREE_CODE(operand) == INTEGER_CST && INTEGRAL_TYPE_P(type))
      add(-int64_t(TYPE_PRECISION(type)));
    else if (TREE_CODE(operand) != REAL_CST)
      add(type_of_operand(operand).number);
    return form;
  }

  void state_operand(Entity entity, tree operand, const std::string &text,
                     const std::vector<Entity> &parts) {
    tree_code code = TREE_CODE(operand);
    bool is_state = code == SSA_NAME && virtual_operand_p(operand);
    state("operand_kind", {entity, is_state ? "memory_state" : get_tree_code_name(code)});
    state("operand_text", {entity, text});
    if (code == SSA_NAME && SSA_NAME_IS_DEFAULT_DEF(operand)) state("default_definition", {entity});
    if (is_state) return;
    if (code != REAL_CST && code != LABEL_DECL)
      state("operand_type", {entity, type_of_operand(operand)});
    int position = 0;
    for (Entity part : parts) state("operand_part", {entity, ++position, part});
    if (is_volatile(operand)) state("volatile_operand", {entity});

    if (code == SSA_NAME)
      state_ssa_name(entity, operand, text);
    else if (is_variable(operand))
      state("operand_variable", {entity, variable(operand)});
    else if (code == FUNCTION_DECL)
      state("operand_function", {entity, function_entity(operand)});
    else if (code == COMPONENT_REF)
      state("operand_field", {entity, name_of(TREE_OPERAND(operand, 1))});
    else if (is_indirection(operand) && TREE_CODE(TREE_OPERAND(operand, 1)) == INTEGER_CST)
      state("operand_offset", {entity, wi::to_wide(TREE_OPERAND(operand, 1)).to_shwi()});
    else
      state_constant(entity, operand, text);
  }

  static void state_constant(Entity entity, tree operand, const std::string &text) {
    int64_t integer;
    if (TREE_CODE(operand) == INTEGER_CST && fits_a_number(operand, &integer))
      state("integer_value", {entity, integer});
    if (TREE_CODE(operand) == STRING_CST)
      state("string_value", {entity, text.substr(1, text.size() - 2)});
    if (TREE_CODE(operand) == REAL_CST && real_isfinite(TREE_REAL_CST_PTR(operand))) {
      char digits[100];
      real_to_decimal(digits, TREE_REAL_CST_PTR(operand), sizeof digits, 0, 1);
      double real = strtod(digits, nullptr);
      if (std::isfinite(real)) state("float_value", {entity, real});
    }
  }

  void state_ssa_name(Entity entity, tree name, const std::string &text) {
    tree declared = SSA_NAME_VAR(name);
    bool has_variable = declared && (DECL_NAME(declared) || TREE_CODE(declared) == PARM_DECL);
    Entity of = has_variable ? variable(declared) : new_local("temporary", text, TREE_TYPE(name));
    state("operand_variable", {entity, of});
    if (!POINTER_TYPE_P(TREE_TYPE(name)) || !SSA_NAME_PTR_INFO(name)) return;
    state("points_to_set", {entity, memory_set(SSA_NAME_PTR_INFO(name)->pt)});
    unsigned bytes, remainder;
    if (get_ptr_info_alignment(SSA_NAME_PTR_INFO(name), &bytes, &remainder))
      state("pointer_alignment", {entity, bytes, remainder});
  }

  static std::vector<const char *> flags_of(const pt_solution &set) {
    if (set.anything) return {"anything"};
    std::vector<const char *> flags;
    auto add = [&](bool holds, const char *flag) {
      if (holds) flags.push_back(flag);
    };
    add(set.nonlocal, "nonlocal"), add(set.escaped, "escaped");
    add(set.ipa_escaped, "unit-escaped"), add(set.null, "null");
#if GCCPLUGIN_VERSION_MAJOR >= 15
    add(set.const_pool, "const-pool");
#endif
    if (!set.vars) return flags;
    add(set.vars_contains_nonlocal, "has nonlocal"), add(set.vars_contains_escaped, "has escaped");
    add(set.vars_contains_escaped_heap, "has escaped heap");
    add(set.vars_contains_restrict, "has restrict");
    add(set.vars_contains_interposable, "has interposable");
    return flags;
  }

  void state_set_member(Entity set, unsigned uid) {
    if (by_alias_uid.empty()) {
      auto add = [&](tree local) { by_alias_uid.emplace(DECL_PT_UID(local), local); };
      add(DECL_RESULT(fun->decl));
      for (tree each = DECL_ARGUMENTS(fun->decl); each; each = DECL_CHAIN(each)) add(each);
      unsigned k;
      tree local;
      FOR_EACH_LOCAL_DECL(fun, k, local)
        if (VAR_P(local)) add(local);
    }
    std::set<uint32_t> members;
    auto locals = by_alias_uid.equal_range(uid);
    for (auto at = locals.first; at != locals.second; ++at)
      members.insert(variable(at->second).number);
    if (members.empty()) members.insert(variable_in_set(uid).number);
    for (uint32_t member : members) state("memory_set_variable", {set, Entity{member}});
  }
};

}  // namespace featlog
