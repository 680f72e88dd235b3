// A GCC plugin that states the facts of featlog's schema after one pass, and then stops GCC.
// Its one argument, `request`, names the file that request.h reads.

#include "body.h"
#include "classes.h"
#include "forking.h"
#include "keeping.h"
#include "linkage.h"
#include "residing.h"

int plugin_is_GPL_compatible;

namespace featlog {

opt_pass *stage, *first_pass_too_late;
bool is_before_ipa;
// The function that the stage's pass is running on. Its facts are taken before the next pass.
tree function_at_stage;

void state_body() {
  Definition *definition = definition_or_offshoot(function_at_stage);
  bool is_wanted = definition && definition->body == function_at_stage && !definition->is_stated;
  if (is_wanted && function_at_stage == current_function_decl && !has_failed()) {
    Entity entity = function_entity(function_at_stage);
    owners[entity.number] = entity;
    Body(cfun, entity).state_all();
    finish_structs();
    definition->is_stated = true;
  }
  function_at_stage = NULL_TREE;
}

void write_facts() {
  if (!request.kept.empty()) note_errors();
  if (fate_of_kept && has_failed()) return;
  report_fates();
  state_refused();
  state_needs();
  state_definitions();
  state_opaque_variables();
  link_symbols();
  write_tables();
}

void stop() {
  write_facts();
  lang_hooks.finish();  // This lists the files that were read.
  fflush(nullptr);
  _exit(has_failed() ? FATAL_EXIT_CODE : SUCCESS_EXIT_CODE);
}

void (*parse_source)();

// No event comes between parsing and discarding, so the front end's hook is wrapped.
void parse_and_survey() {
  parse_source();
  if (seen_error()) return;
  find_definitions();
  state_users_classes();
  if (request.most_kept_ahead) fork_for_discarded();
  keep_requested();
}

void on_ipa_start(void *, void *) {
  note_used_definitions();
  note_mentions();
  if (!has_failed()) state_symbols();
  if (!is_before_ipa) return;
  // The body of an OpenMP region starts after the passes that its function has had.
  for (auto &entry : definitions) {
    function *body = DECL_STRUCT_FUNCTION(entry.second.body);
    if (!entry.second.origin || entry.second.is_stated || !body || !body->cfg) continue;
    push_cfun(body);
    function_at_stage = entry.second.body;
    state_body();
    pop_cfun();
  }
  stop();
}

void on_gate(void *, void *) {
  if (!request.kept.empty()) note_errors();
  if (function_at_stage) state_body();
  if (current_pass == first_pass_too_late || (has_failed() && current_pass->type == IPA_PASS))
    stop();
}

void on_pass(void *pass, void *) {
  if (pass == stage) function_at_stage = current_function_decl;
}

void on_type(void *type, void *) { note_parsed_type(static_cast<tree>(type)); }

void on_function(void *function, void *) { note_written_place(static_cast<tree>(function)); }

void on_marking(void *, void *) {
  for (tree each : held) gt_ggc_m_9tree_node(each);
}

void on_finish(void *, void *) {
  write_facts();
  if (has_failed()) _exit(FATAL_EXIT_CODE);
}

// It never runs. Asking whether it should is the event that follows a list's last pass.
struct Sentinel : gimple_opt_pass {
  Sentinel()
      : gimple_opt_pass({GIMPLE_PASS, "*featlog", OPTGROUP_NONE, TV_NONE, 0, 0, 0, 0, 0}, g) {}
  bool gate(function *) override { return false; }
};

bool holds_stage(opt_pass *pass) {
  for (opt_pass *inner = pass->sub; inner; inner = inner->next)
    if (holds_stage(inner)) return true;
  return pass == stage;
}

// After the interprocedural passes, each function goes through the back end before the next starts,
// and its callers use what is learnt there. So GCC runs to its end for a stage among those.
void find_end_of_stage() {
  for (opt_pass *pass = g->get_passes()->all_lowering_passes; pass; pass = pass->next)
    is_before_ipa |= holds_stage(pass);
  for (opt_pass *pass = g->get_passes()->all_small_ipa_passes; pass; pass = pass->next)
    if (holds_stage(pass)) first_pass_too_late = pass->next;
}

void start(const char *name) {
  stage = g->get_passes()->get_pass_by_name(("tree-" + request.pass).c_str());
  if (!stage) fatal_error(UNKNOWN_LOCATION, "GCC has no pass %s", request.pass.c_str());
  if (request.is_for_link_time) flag_lto = "", flag_generate_lto = 1;
  find_end_of_stage();
  register_pass_info place = {new Sentinel, stage->name, stage->static_pass_number,
                              PASS_POS_INSERT_AFTER};
  register_callback(name, PLUGIN_PASS_MANAGER_SETUP, nullptr, &place);
  register_callback(name, PLUGIN_FINISH_TYPE, on_type, nullptr);
  register_callback(name, PLUGIN_START_PARSE_FUNCTION, on_function, nullptr);
  register_callback(name, PLUGIN_GGC_MARKING, on_marking, nullptr);
  register_callback(name, PLUGIN_ALL_IPA_PASSES_START, on_ipa_start, nullptr);
  register_callback(name, PLUGIN_OVERRIDE_GATE, on_gate, nullptr);
  register_callback(name, PLUGIN_PASS_EXECUTION, on_pass, nullptr);
  register_callback(name, PLUGIN_FINISH, on_finish, nullptr);
  if (!request.gate.empty()) register_callback(name, PLUGIN_INCLUDE_FILE, on_include, nullptr);
  parse_source = lang_hooks.parse_file;
  lang_hooks.parse_file = parse_and_survey;
}

}  // namespace featlog

int plugin_init(plugin_name_args *plugin, plugin_gcc_version *version) {
  // GCC's own check also compares configure lines, which conda rewrites on installation.
  if (strcmp(version->basever, gcc_version.basever) ||
      strcmp(version->datestamp, gcc_version.datestamp))
    return 1;
  register_callback(plugin->base_name, PLUGIN_PRAGMAS, featlog::on_pragmas, nullptr);
  if (plugin->argc) {  // Without a request, featlog tries the plugin or precompiles headers.
    featlog::read_request(featlog::unescaped(plugin->argv[0].value).c_str());
    featlog::start(plugin->base_name);
  }
  return 0;
}
