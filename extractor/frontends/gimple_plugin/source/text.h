// Names of functions and types, and GCC's own text for operands and statements.
#pragma once

#include "request.h"

namespace featlog {

std::string name_of(tree declaration) {
  tree name = declaration && DECL_P(declaration) ? DECL_NAME(declaration) : declaration;
  return name ? IDENTIFIER_POINTER(name) : "";
}

// The names that GCC makes up hold a dot or a dollar.
bool is_identifier(const std::string &name) {
  for (unsigned char byte : name)
    if (!ISIDNUM(byte) && byte < 128) return false;
  return !name.empty();
}

// Of GNU C and Fortran. A member of a local class is not one.
bool is_nested(tree function) {
  return !is_cxx() && !DECL_EXTERNAL(function) && decl_function_context(function);
}

std::string symbol_of(tree declaration) {
  const char *name = IDENTIFIER_POINTER(DECL_ASSEMBLER_NAME(declaration));
  return name + (name[0] == '*');
}

// The symbol of a nested function ends in a number that depends on when it is asked for.
std::string linkage_name(tree declaration) {
  if (TREE_CODE(declaration) == FUNCTION_DECL && is_nested(declaration))
    return name_of(declaration);
  return symbol_of(declaration);
}

std::string cxx_name(tree function) {
  std::string mangled = linkage_name(function);
  if (!starts_with(mangled, "_Z")) return name_of(function);
  char *demangled = abi::__cxa_demangle(mangled.c_str(), nullptr, nullptr, nullptr);
  if (!demangled) return lang_hooks.decl_printable_name(function, 2) + (" [" + mangled + "]");
  std::string name = demangled;
  free(demangled);
  return name;
}

// `module::host::procedure`. A procedure of another file's module is known only by its linkage
// name.
std::string fortran_name(tree function) {
  tree context = DECL_CONTEXT(function);
  if (is_nested(function))
    return fortran_name(decl_function_context(function)) + "::" + name_of(function);
  std::string linkage = linkage_name(function);
  size_t mark = linkage.find("_MOD_");
  if (starts_with(linkage, "__") && mark != std::string::npos)
    return linkage.substr(2, mark - 2) + "::" + linkage.substr(mark + strlen("_MOD_"));
  bool is_in_module = context && TREE_CODE(context) == NAMESPACE_DECL;
  return (is_in_module ? name_of(context) + "::" : "") + name_of(function);
}

std::string function_name(tree function) {
  return is_cxx() ? cxx_name(function) : is_fortran() ? fortran_name(function) : name_of(function);
}

// With default arguments left out, printing a name could instantiate templates.
std::string class_name(tree type) {
  return type_as_string(type, TFF_CHASE_TYPEDEF | TFF_NO_OMIT_DEFAULT_TEMPLATE_ARGUMENTS);
}

pretty_printer *printer() {
  static pretty_printer *shared = new pretty_printer;
  pp_translate_identifiers(shared) = false;
  pp_clear_output_area(shared);
  return shared;
}

// An asm and an anonymous struct are printed on several lines.
std::string one_line(pretty_printer *printed) {
  std::string text = pp_formatted_text(printed);
  for (size_t at = 0; (at = text.find('\n', at)) != std::string::npos;)
    text.replace(at, strspn(&text[at], " \n"), " ");
  return text;
}

std::string operand_text(tree operand) {
  pretty_printer *to = printer();
  dump_generic_node(to, operand, 0, TDF_GIMPLE, false);
  return one_line(to);
}

std::string statement_text(gimple *statement) {
  pretty_printer *to = printer();
  pp_gimple_stmt_1(to, statement, 0, TDF_RAW | TDF_GIMPLE);
  std::string text = one_line(to), unused = ", NULL, NULL>";
  size_t end = text.find(unused);
  if (end != std::string::npos) text.replace(end, unused.size(), ">");
  return starts_with(text, "gimple_") ? text.substr(strlen("gimple_")) : text;
}

}  // namespace featlog
