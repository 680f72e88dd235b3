// States types, with typedefs resolved and qualifiers dropped.
#pragma once

#include "tables.h"
#include "text.h"

namespace featlog {

const int64_t UNKNOWN = -1;

int64_t constant(tree number) {
  return number && tree_fits_shwi_p(number) ? tree_to_shwi(number) : UNKNOWN;
}

const char *kind_of_type(tree type) {
  switch (TREE_CODE(type)) {
    case BOOLEAN_TYPE: return "boolean";
    case ENUMERAL_TYPE: return "enum";
    case REAL_TYPE: return "float";
    case FIXED_POINT_TYPE: return "fixed";
    case COMPLEX_TYPE: return "complex";
    case VECTOR_TYPE: return "vector";
    case POINTER_TYPE:
    case REFERENCE_TYPE: return "pointer";
    case OFFSET_TYPE: return "member_pointer";
    case NULLPTR_TYPE: return "nullptr";
    case ARRAY_TYPE: return "array";
    case UNION_TYPE:
    case QUAL_UNION_TYPE: return "union";
    case FUNCTION_TYPE:
    case METHOD_TYPE: return "function";
    case VOID_TYPE: return "void";
    default: return INTEGRAL_TYPE_P(type) ? "integer" : "struct";
  }
}

bool is_class(tree type) { return is_cxx() && CLASS_TYPE_P(type); }

// An integer type that GCC has made up counts as the first of C's that is as wide.
std::string name_of_type(tree type) {
  if (is_class(type) || (is_cxx() && TREE_CODE(type) == ENUMERAL_TYPE)) return class_name(type);
  std::string name = name_of(TYPE_NAME(type));
  if (name == "bool" && !is_cxx()) return "_Bool";
  if (!name.empty() || TREE_CODE(type) != INTEGER_TYPE) return name;
  for (int k = itk_signed_char; k <= itk_unsigned_long_long; k++) {
    tree standard = integer_types[k];
    if (TYPE_PRECISION(standard) == TYPE_PRECISION(type) &&
        TYPE_UNSIGNED(standard) == TYPE_UNSIGNED(type))
      return name_of(TYPE_NAME(standard));
  }
  return "";
}

int64_t length_of(tree type) {
  if (TREE_CODE(type) == VECTOR_TYPE) {
    unsigned HOST_WIDE_INT lanes;
    return TYPE_VECTOR_SUBPARTS(type).is_constant(&lanes) ? lanes : UNKNOWN;
  }
  if (TREE_CODE(type) != ARRAY_TYPE) return UNKNOWN;
  int64_t size = constant(TYPE_SIZE(type)), each = constant(TYPE_SIZE(TREE_TYPE(type)));
  return size != UNKNOWN && each > 0 ? size / each : UNKNOWN;
}

struct Shape {
  std::string kind, name;
  int64_t width = UNKNOWN, length = UNKNOWN;
  bool is_unsigned = false, is_reference = false;
  Entity element;
};

std::unordered_map<uint32_t, std::string> type_identities;

// `TypeFacts` names the C parser's types in the same way.
std::string identity_of(const Shape &shape) {
  return shape.kind + (shape.is_reference ? "& " : " ") + shape.name + ' ' +
         std::to_string(shape.width) + ' ' + std::to_string(shape.is_unsigned) + ' ' +
         std::to_string(shape.length) + ' ' + type_identities[shape.element.number];
}

Entity state_shape(const Shape &shape, const std::string &identity) {
  Entity entity = new_entity();
  identify(entity, type_identities[entity.number] = identity);
  state("type_kind", {entity, shape.kind});
  if (!shape.name.empty()) state("type_name", {entity, shape.name});
  if (shape.width != UNKNOWN) state("type_width", {entity, shape.width});
  if (shape.length != UNKNOWN) state("type_length", {entity, shape.length});
  if (shape.is_unsigned) state("unsigned_type", {entity});
  if (shape.is_reference) state("reference_type", {entity});
  if (shape.element) state("type_element", {entity, shape.element});
  return entity;
}

// A type other than a struct, union or enum is known by its parts.
Entity untagged_type(const Shape &shape) {
  static std::unordered_map<std::string, Entity> known;
  std::string identity = identity_of(shape);
  Entity &entity = known[identity + std::to_string(shape.element.number)];
  if (!entity) {
    entity = state_shape(shape, identity);
    state("#type", {entity, shape.kind, shape.name, shape.width, shape.is_unsigned, shape.element,
                    shape.length});
  }
  return entity;
}

Entity pointer_to(Entity element) {
  Shape shape;
  shape.kind = "pointer", shape.width = POINTER_SIZE, shape.element = element;
  return untagged_type(shape);
}

std::vector<tree> fields_of(tree type) {
  std::vector<tree> fields;
  if (!RECORD_OR_UNION_TYPE_P(type)) return fields;
  for (tree field = TYPE_FIELDS(type); field; field = DECL_CHAIN(field))
    if (TREE_CODE(field) == FIELD_DECL && (DECL_NAME(field) || !DECL_BIT_FIELD_TYPE(field)))
      fields.push_back(field);
  return fields;
}

// Structs whose members are yet to be stated. Recursion through them could overflow the stack.
std::vector<tree> unfinished_structs;

Entity type_entity(tree type) {
  static std::unordered_map<unsigned, Entity> known;
  type = TYPE_MAIN_VARIANT(type);
  // For link time, GCC makes pointers lead to emptied copies of structs and enums.
  bool may_be_copy =
      RECORD_OR_UNION_TYPE_P(type) ? !COMPLETE_TYPE_P(type) : TREE_CODE(type) == ENUMERAL_TYPE;
  tree whole = TYPE_CANONICAL(type);
  if (request.is_for_link_time && may_be_copy && whole && TREE_CODE(whole) == TREE_CODE(type))
    type = TYPE_MAIN_VARIANT(whole);
  if (Entity entity = known[TYPE_UID(type)]) return entity;
  Shape shape;
  shape.kind = kind_of_type(type);
  bool is_tagged = RECORD_OR_UNION_TYPE_P(type) || TREE_CODE(type) == ENUMERAL_TYPE;
  bool is_number = INTEGRAL_TYPE_P(type) || SCALAR_FLOAT_TYPE_P(type) || FIXED_POINT_TYPE_P(type);
  if (!is_tagged && !is_number && TREE_TYPE(type))
    shape.element = type_entity(TREE_TYPE(type));
  else
    shape.name = name_of_type(type);
  if (!FUNC_OR_METHOD_TYPE_P(type))
    shape.width = INTEGRAL_TYPE_P(type) ? TYPE_PRECISION(type) : constant(TYPE_SIZE(type));
  shape.length = length_of(type);
  shape.is_unsigned = INTEGRAL_TYPE_P(type) && TYPE_UNSIGNED(type);
  shape.is_reference = TREE_CODE(type) == REFERENCE_TYPE && (is_cxx() || is_fortran());
  if (!is_tagged) return known[TYPE_UID(type)] = untagged_type(shape);

  std::string identity = identity_of(shape);
  if (!is_class(type))
    for (tree field : fields_of(type)) identity += ' ' + name_of(field);
  unfinished_structs.push_back(type);
  return known[TYPE_UID(type)] = state_shape(shape, identity);
}

// gfortran marks a descriptor with this flag, and ends it with the bounds of each dimension.
void state_array_descriptor(tree type) {
  if (!is_fortran() || TREE_CODE(type) != RECORD_TYPE || !TYPE_LANG_FLAG_1(type)) return;
  int64_t rank = 0;
  for (tree field : fields_of(type))
    if (name_of(field) == "dim") rank = length_of(TREE_TYPE(field));
  state("array_descriptor", {type_entity(type), rank});
}

void state_members(tree type) {
  int position = 0;
  for (tree field : fields_of(type))
    state("type_field",
          {type_entity(type), ++position, name_of(field), type_entity(TREE_TYPE(field))});
  state_array_descriptor(type);
}

}  // namespace featlog
