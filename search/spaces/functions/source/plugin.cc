// A GCC plugin that applies a plan of `featlog tune --space functions`.
// Its arguments are `plan=FILE` and, for the search, `report=FILE`.
//
// Whatever in a plan no longer fits the code or the compiler is skipped, with a note.

#include <fstream>
#include <sstream>
#include <utility>
#define INCLUDE_MAP
#define INCLUDE_MEMORY
#define INCLUDE_SET
#define INCLUDE_STRING
#define INCLUDE_VECTOR
#include "gcc-plugin.h"
#include "plugin-version.h"
#include "backend.h"
#include "tree.h"
#include "gimple.h"
#include "tree-pass.h"
#include "gimple-iterator.h"
#include "cgraph.h"
#include "context.h"
#include "pass_manager.h"
#include "diagnostic.h"
#include "opts.h"

int plugin_is_GPL_compatible;

namespace {

struct Entry {
  std::string checksum;
  std::vector<std::string> choices;
  std::vector<cl_decoded_option> options;
  std::set<opt_pass *> skipped;
  bool is_found = false;
};

std::map<std::string, Entry> entries;
std::string report_path;
bool is_same_gcc;

void skip(const std::string &what, const char *why) {
  inform(UNKNOWN_LOCATION, "featlog: %s: skipped %s, since %s", main_input_filename, what.c_str(),
         why);
}

// A clone, such as `f.isra.0`, shares the choices of what it was made from.
std::string name_of(tree function) {
  std::string name = IDENTIFIER_POINTER(DECL_ASSEMBLER_NAME(function));
  name.erase(0, name[0] == '*');
  return name.substr(0, name.find('.'));
}

// Of the kinds of its statements, so that neither comments nor its place in the file count.
std::string checksum_of(function *body) {
  uint32_t state = 2166136261u;
  basic_block block;
  FOR_EACH_BB_FN(block, body) {
    for (gimple_stmt_iterator at = gsi_start_bb(block); !gsi_end_p(at); gsi_next(&at)) {
      gimple *statement = gsi_stmt(at);
      if (is_gimple_debug(statement) || gimple_code(statement) == GIMPLE_LABEL) continue;
      unsigned operation = is_gimple_assign(statement) ? gimple_assign_rhs_code(statement) : 0;
      state = (state ^ (gimple_code(statement) << 16 | operation)) * 16777619u;
    }
  }
  char text[9];
  snprintf(text, sizeof text, "%06x", state >> 8);
  return text;
}

bool decode(const std::string &flag, unsigned kinds, cl_decoded_option *option) {
  const char *words[] = {"", xstrdup(flag.c_str())};
  cl_decoded_option *decoded;
  unsigned count;
  decode_cmdline_options_to_array(2, words, CL_COMMON | CL_TARGET | CL_PARAMS, &decoded, &count);
  *option = decoded[count - 1];
  if (count != 2 || option->errors || option->opt_index >= cl_options_count) return false;
  return cl_options[option->opt_index].flags & kinds;
}

void apply(const cl_decoded_option &option) {
  if (option.opt_index == OPT_Os) optimize_size = 1;
  if (option.opt_index == OPT_O) optimize_size = 0;
  if (option.opt_index == OPT_Os || option.opt_index == OPT_O) return;
  set_option(&global_options, &global_options_set, option.opt_index, option.value, option.arg, {},
             UNKNOWN_LOCATION, global_dc);
}

void prepare(Entry &entry, const std::string &name, tree function) {
  for (const std::string &choice : entry.choices) {
    cl_decoded_option option;
    if (choice == "noinline") {
      DECL_UNINLINABLE(function) = !DECL_DISREGARD_INLINE_LIMITS(function);
    } else if (choice == "inline") {
      DECL_DISREGARD_INLINE_LIMITS(function) = !DECL_UNINLINABLE(function);
    } else if (choice.compare(0, 5, "skip=") == 0) {
      opt_pass *pass = g->get_passes()->get_pass_by_name(choice.c_str() + 5);
      if (pass && is_same_gcc)
        entry.skipped.insert(pass);
      else
        skip(choice + " for " + name, "this GCC has other passes");
    } else if (decode(choice, CL_OPTIMIZATION, &option)) {
      entry.options.push_back(option);
    } else {
      skip(choice + " for " + name, "this GCC has no such flag for one function");
    }
  }
}

// All functions have their blocks by now, and none has been inlined.
void on_ipa_start(void *, void *) {
  std::ofstream report;
  if (!report_path.empty()) report.open(report_path);
  cgraph_node *node;
  FOR_EACH_FUNCTION_WITH_GIMPLE_BODY(node) {
    function *body = DECL_STRUCT_FUNCTION(node->decl);
    if (!body || !body->cfg) continue;
    std::string name = name_of(node->decl), checksum = checksum_of(body);
    report << name << ' ' << checksum << ' ' << DECL_SOURCE_LINE(node->decl);
    for (cgraph_edge *call = node->callees; call; call = call->next_callee)
      report << ' ' << name_of(call->callee->decl);
    report << '\n';
    auto found = entries.find(name);
    if (found == entries.end() || std::exchange(found->second.is_found, true)) continue;
    if (found->second.checksum == checksum || found->second.checksum == "any")
      prepare(found->second, name, node->decl);
    else
      skip(name, "it has changed");
  }
  for (const auto &entry : entries)
    if (!entry.second.is_found) skip(entry.first, "it is gone");
}

Entry *current_entry() {
  if (!current_function_decl || !DECL_ASSEMBLER_NAME_SET_P(current_function_decl)) return nullptr;
  auto found = entries.find(name_of(current_function_decl));
  return found == entries.end() ? nullptr : &found->second;
}

// Inlining is done by now. Earlier, other options would keep a function from being inlined.
void on_passes_start(void *, void *) {
  Entry *entry = current_entry();
  if (!entry || entry->options.empty()) return;
  for (const cl_decoded_option &option : entry->options) apply(option);
  function *body = cfun;
  DECL_FUNCTION_SPECIFIC_OPTIMIZATION(body->decl) =
      build_optimization_node(&global_options, &global_options_set);
  set_cfun(nullptr);
  set_cfun(body);
}

void on_gate(void *is_open, void *) {
  if (!*static_cast<bool *>(is_open)) return;
  if (Entry *entry = current_entry())
    if (entry->skipped.count(current_pass)) *static_cast<bool *>(is_open) = false;
}

// Of the files that the source's path ends in, the longest counts.
bool read_plan(const char *path) {
  std::ifstream plan(path);
  std::string line, source = lrealpath(main_input_filename), best;
  std::vector<std::string> whole;
  if (!std::getline(plan, line) || line.compare(0, 14, "featlog plan 1") ||
      line.find_first_not_of(" \r", 14) != std::string::npos)
    return false;
  for (bool is_ours = false; std::getline(plan, line);) {
    std::istringstream stream(line.substr(0, line.find_last_not_of(" \t\r") + 1));
    std::string kind, name, word;
    if (!(stream >> kind) || kind[0] == '#') continue;
    if (kind == "gcc" && stream >> word) {
      is_same_gcc = atoi(word.c_str()) == GCCPLUGIN_VERSION_MAJOR;
    } else if (kind == "file" && std::getline(stream >> std::ws, name)) {
      name = "/" + name;
      is_ours = name.size() > best.size() && name.size() <= source.size() &&
                source.compare(source.size() - name.size(), name.size(), name) == 0;
      if (is_ours) best = name, entries.clear(), whole.clear();
    } else if (kind == "all") {
      while (is_ours && stream >> word) whole.push_back(word);
    } else if (kind == "function" && stream >> name >> word) {
      if (is_ours) entries[name].checksum = word;
      while (is_ours && stream >> word) entries[name].choices.push_back(word);
    } else {
      skip("the line `" + line + "`", "it is not understood");
    }
  }
  for (const std::string &flag : whole) {
    cl_decoded_option option;
    if (decode(flag, CL_OPTIMIZATION | CL_PARAMS, &option))
      apply(option);
    else
      skip(flag, "this GCC has no such flag");
  }
  return true;
}

}  // namespace

int plugin_init(plugin_name_args *plugin, plugin_gcc_version *version) {
  if (!main_input_filename || !plugin->argc) return 0;
  if (strcmp(version->basever, gcc_version.basever)) {
    fprintf(stderr, "featlog: skipped the plan, since its plugin is for GCC %s\n", gcc_version.basever);
    return 0;
  }
  if (flag_lto || flag_ltrans || flag_wpa) {
    skip("the plan", "it can't be applied with -flto");
    return 0;
  }
  for (int k = 0; k < plugin->argc; k++) {
    const char *value = plugin->argv[k].value ? plugin->argv[k].value : "";
    if (!strcmp(plugin->argv[k].key, "report"))
      report_path = value;
    else if (!read_plan(value))
      skip(value, "it can't be read as a plan of version 1");
  }
  register_callback(plugin->base_name, PLUGIN_ALL_IPA_PASSES_START, on_ipa_start, nullptr);
  register_callback(plugin->base_name, PLUGIN_ALL_PASSES_START, on_passes_start, nullptr);
  register_callback(plugin->base_name, PLUGIN_OVERRIDE_GATE, on_gate, nullptr);
  return 0;
}
