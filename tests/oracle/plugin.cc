// Computes the MILEPOST features from GCC's own structures, right after one pass.
//
// Arguments: pass=NAME, as in -fdump-tree-NAME, and output=FILE. FILE gets tab-separated lines:
//   defined  NAME FILE LINE ORIGIN             for each file-scope definition of C that is parsed
//   measured NAME FILE LINE ORIGIN VALUE...    for each function that reaches the pass
// NAME is the symbol in C++. ORIGIN is `user`, `system` (a header's) or `generated`.
// Each further argument keep=FILE:LINE gives the C++ functions there the attribute `used`.
// The values are ft1 to ft56 in the paper's numbering, then cTuning's ft57 to ft65.

// GCC's headers poison names that the standard ones use, and depend on their own order.
#include <cmath>
#define INCLUDE_MEMORY
#define INCLUDE_SET
#define INCLUDE_STRING
#include "gcc-plugin.h"
#include "plugin-version.h"
#include "backend.h"
#include "tree.h"
#include "gimple.h"
#include "tree-pass.h"
#include "ssa.h"
#include "gimple-iterator.h"
#include "langhooks.h"
#include "context.h"
#include "pass_manager.h"
#include "diagnostic-core.h"

int plugin_is_GPL_compatible;

namespace {

const int LAST_FEATURE = 65;
FILE *output;
std::set<std::string> places_to_keep;

bool is_variable(tree t) {
  return VAR_P(t) || TREE_CODE(t) == PARM_DECL || TREE_CODE(t) == RESULT_DECL;
}

bool is_global(tree variable) {
  return DECL_P(variable) && (TREE_STATIC(variable) || DECL_EXTERNAL(variable));
}

// The declaration or nameless SSA name that an operand stands for, if any.
tree variable_of(tree t) {
  if (TREE_CODE(t) != SSA_NAME) return is_variable(t) ? t : NULL_TREE;
  tree declared = SSA_NAME_VAR(t);
  return declared && (DECL_NAME(declared) || TREE_CODE(declared) == PARM_DECL) ? declared : t;
}

bool is_instruction(gimple *statement) {
  switch (gimple_code(statement)) {
    case GIMPLE_DEBUG:
    case GIMPLE_LABEL:
    case GIMPLE_NOP:
    case GIMPLE_PREDICT:
      return false;
    default:
      return !gimple_clobber_p(statement);
  }
}

template <typename Visit>
void for_each_part(tree t, Visit visit) {
  auto parts = [&](std::initializer_list<int> positions) {
    for (int position : positions)
      if (tree part = TREE_OPERAND(t, position)) visit(part);
  };
  switch (TREE_CODE(t)) {
    case ADDR_EXPR:
    case BIT_FIELD_REF:
    case COMPONENT_REF:
    case IMAGPART_EXPR:
    case MEM_REF:
    case OBJ_TYPE_REF:
    case REALPART_EXPR:
    case VIEW_CONVERT_EXPR:
      return parts({0});
    case ARRAY_RANGE_REF:
    case ARRAY_REF:
    case WITH_SIZE_EXPR:
      return parts({0, 1});
    case TARGET_MEM_REF:  // base, index, index2
      return parts({0, 2, 4});
    case CONSTRUCTOR:
      for (unsigned i = 0; i < CONSTRUCTOR_NELTS(t); i++) visit(CONSTRUCTOR_ELT(t, i)->value);
      return;
    default:
      if (COMPARISON_CLASS_P(t)) return parts({0, 1});
      if (EXPR_P(t)) error("oracle: no convention for %s", get_tree_code_name(TREE_CODE(t)));
  }
}

class Features {
 public:
  double ft[LAST_FEATURE + 1] = {};

  explicit Features(function *fun) {
    basic_block block;
    FOR_ALL_BB_FN(block, fun) count_edges(block);
    FOR_EACH_BB_FN(block, fun) {
      count_shape(block, EXIT_BLOCK_PTR_FOR_FN(fun));
      count_phis(block);
      count_instructions(block);
    }
    double real_blocks = ft[1] - 2;
    ft[26] = real_blocks ? ft[25] / real_blocks : 0;
    ft[27] = real_blocks ? phis / real_blocks : 0;
    ft[28] = phis ? phi_arguments / phis : 0;
    count_variables(fun->decl);
    derive_complexity();
  }

 private:
  double phis = 0, phi_arguments = 0;
  std::set<tree> variables;
  std::set<tree_code> codes;

  void count_edges(basic_block block) {
    ft[1]++;
    edge e;
    edge_iterator edges;
    FOR_EACH_EDGE(e, edges, block->succs) {
      ft[16]++;
      ft[17] += EDGE_CRITICAL_P(e);
      ft[18] += (e->flags & EDGE_ABNORMAL) != 0;
    }
  }

  void count_shape(basic_block block, basic_block exit) {
    gimple *last = gsi_stmt(gsi_last_nondebug_bb(block));
    bool jumps = last && gimple_code(last) == GIMPLE_GOTO;
    int in = EDGE_COUNT(block->preds), out = 0;
    edge e;
    edge_iterator edges;
    FOR_EACH_EDGE(e, edges, block->succs) {
      out += e->dest != exit;
      jumps |= (e->flags & EDGE_FALLTHRU) && e->dest != block->next_bb;
    }
    ft[2] += out == 1;
    ft[3] += out == 2;
    ft[4] += out > 2;
    ft[5] += in == 1;
    ft[6] += in == 2;
    ft[7] += in > 2;
    ft[8] += in == 1 && out == 1;
    ft[9] += in == 1 && out == 2;
    ft[10] += in == 2 && out == 1;
    ft[11] += in == 2 && out == 2;
    ft[12] += in > 2 && out > 2;
    ft[22] += jumps;
  }

  void count_phis(basic_block block) {
    int count = 0, arguments = 0;
    for (gphi_iterator at = gsi_start_phis(block); !gsi_end_p(at); gsi_next(&at)) {
      gphi *phi = at.phi();
      count++;
      arguments += gimple_phi_num_args(phi);
      if (virtual_operand_p(gimple_phi_result(phi))) continue;
      mention(gimple_phi_result(phi));
      for (unsigned i = 0; i < gimple_phi_num_args(phi); i++) mention(gimple_phi_arg_def(phi, i));
    }
    phis += count;
    phi_arguments += arguments;
    ft[count == 0 ? 29 : count <= 3 ? 30 : 31]++;
    ft[32] += arguments > 5;
    ft[33] += arguments >= 1 && arguments <= 5;
  }

  void count_instructions(basic_block block) {
    int size = 0;
    for (gimple_stmt_iterator at = gsi_start_bb(block); !gsi_end_p(at); gsi_next(&at)) {
      if (!is_instruction(gsi_stmt(at))) continue;
      size++;
      count_instruction(gsi_stmt(at));
    }
    ft[25] += size;
    ft[size < 15 ? 13 : size <= 500 ? 14 : 15]++;
  }

  void count_instruction(gimple *statement) {
    if (gassign *assignment = dyn_cast<gassign *>(statement)) {
      count_assignment(assignment);
    } else if (gcall *call = dyn_cast<gcall *>(statement)) {
      count_call(call);
    } else if (gcond *condition = dyn_cast<gcond *>(statement)) {
      ft[20]++;
      count_operand(gimple_cond_lhs(condition));
      count_operand(gimple_cond_rhs(condition));
    } else if (gswitch *choice = dyn_cast<gswitch *>(statement)) {
      ft[34]++;
      count_operand(gimple_switch_index(choice));
    } else if (greturn *result = dyn_cast<greturn *>(statement)) {
      count_operand(gimple_return_retval(result));
    } else if (ggoto *jump = dyn_cast<ggoto *>(statement)) {
      count_operand(gimple_goto_dest(jump));
    } else if (gasm *assembly = dyn_cast<gasm *>(statement)) {
      for (unsigned i = 0; i < gimple_asm_noutputs(assembly); i++)
        count_operand(TREE_VALUE(gimple_asm_output_op(assembly, i)));
      for (unsigned i = 0; i < gimple_asm_ninputs(assembly); i++)
        count_operand(TREE_VALUE(gimple_asm_input_op(assembly, i)));
    }
  }

  void count_assignment(gassign *assignment) {
    ft[21]++;
    for (unsigned i = 0; i < gimple_num_ops(assignment); i++)
      count_operand(gimple_op(assignment, i));
    ft[41] += gimple_assign_rhs_code(assignment) == INTEGER_CST;
    ft[35] += gimple_assign_rhs_class(assignment) == GIMPLE_UNARY_RHS;
    if (gimple_assign_rhs_class(assignment) != GIMPLE_BINARY_RHS) return;
    tree first = gimple_assign_rhs1(assignment), second = gimple_assign_rhs2(assignment);
    ft[23] += INTEGRAL_TYPE_P(TREE_TYPE(first));
    ft[24] += SCALAR_FLOAT_TYPE_P(TREE_TYPE(first));
    ft[36] += POINTER_TYPE_P(TREE_TYPE(first));
    ft[42] += TREE_CODE(first) == INTEGER_CST || TREE_CODE(second) == INTEGER_CST;
  }

  void count_call(gcall *call) {
    count_operand(gimple_call_lhs(call));
    count_operand(gimple_call_chain(call));
    bool passes_pointer = false;
    for (unsigned i = 0; i < gimple_call_num_args(call); i++) {
      count_operand(gimple_call_arg(call, i));
      passes_pointer |= POINTER_TYPE_P(TREE_TYPE(gimple_call_arg(call, i)));
    }
    if (gimple_call_internal_p(call)) return;
    if (gimple_call_fndecl(call)) {
      ft[19]++;
    } else {
      ft[40]++;
      tree callee = gimple_call_fn(call);  // A virtual call's is the pointer from the table.
      count_operand(TREE_CODE(callee) == OBJ_TYPE_REF ? OBJ_TYPE_REF_EXPR(callee) : callee);
    }
    ft[43] += passes_pointer;
    ft[44] += gimple_call_num_args(call) > 4;
    ft[45] += POINTER_TYPE_P(gimple_call_return_type(call));
    ft[46] += INTEGRAL_TYPE_P(gimple_call_return_type(call));
  }

  void count_operand(tree operand) {
    if (!operand) return;
    if (TREE_CODE(operand) == ADDR_EXPR) {
      tree target = TREE_OPERAND(operand, 0), base = get_base_address(target);
      ft[38] += base && is_variable(base);
      ft[39] += TREE_CODE(target) == FUNCTION_DECL;
    }
    count_occurrence(operand);
  }

  void count_occurrence(tree t) {
    tree_code code = TREE_CODE(t);
    ft[61]++;
    codes.insert(code);
    if (code == MEM_REF || code == TARGET_MEM_REF)
      ft[37] += TREE_CODE(TREE_OPERAND(t, 0)) != ADDR_EXPR;
    if (code == INTEGER_CST) {
      ft[47] += integer_zerop(t);
      ft[48] += TYPE_PRECISION(TREE_TYPE(t)) == 32;
      ft[49] += integer_onep(t);
      ft[50] += TYPE_PRECISION(TREE_TYPE(t)) == 64;
    }
    if (tree variable = variable_of(t)) {
      ft[is_global(variable) ? 52 : 51]++;
      variables.insert(variable);
    }
    for_each_part(t, [this](tree part) { count_occurrence(part); });
  }

  void mention(tree t) {
    if (tree variable = variable_of(t)) variables.insert(variable);
    for_each_part(t, [this](tree part) { mention(part); });
  }

  void count_variables(tree declaration) {
    for (tree variable : variables) {
      ft[is_global(variable) ? 54 : 53]++;
      ft[is_global(variable) ? 56 : 55] += POINTER_TYPE_P(TREE_TYPE(variable));
    }
    ft[60] = ft[53];
    for (tree parameter = DECL_ARGUMENTS(declaration); parameter; parameter = DECL_CHAIN(parameter))
      ft[60] += !variables.count(parameter);
  }

  void derive_complexity() {
    ft[57] = ft[16] - ft[1] + 2;
    ft[58] = ft[51] + ft[52];
    ft[59] = ft[53] + ft[54];
    ft[62] = codes.size();
    ft[63] = ft[59] ? ft[62] / 2 * ft[58] / ft[59] : 0;
    ft[64] = ft[62] + ft[59] ? (ft[61] + ft[58]) * std::log2(ft[62] + ft[59]) : 0;
    ft[65] = ft[63] * ft[64];
  }
};

void write_key(const char *kind, tree declaration) {
  expanded_location place = expand_location(DECL_SOURCE_LOCATION(declaration));
  bool is_clone = strchr(IDENTIFIER_POINTER(DECL_NAME(declaration)), '.');
  tree name = lang_GNU_CXX() || (lang_GNU_C() && is_clone) ? DECL_ASSEMBLER_NAME(declaration)
                                                          : DECL_NAME(declaration);
  bool is_generated = DECL_ARTIFICIAL(declaration) && !DECL_LAMBDA_FUNCTION_P(declaration);
  fprintf(output, "%s\t%s\t%s\t%d\t%s", kind, IDENTIFIER_POINTER(name),
          place.file ? place.file : "", place.line,
          place.sysp     ? "system"
          : is_generated ? "generated"
                         : "user");
}

const pass_data ORACLE_PASS = {GIMPLE_PASS, "*oracle", OPTGROUP_NONE, TV_NONE, PROP_cfg, 0, 0,
                               0,           0};

struct OraclePass : gimple_opt_pass {
  OraclePass() : gimple_opt_pass(ORACLE_PASS, g) {}

  unsigned int execute(function *fun) override {
    Features features(fun);
    write_key("measured", fun->decl);
    for (int n = 1; n <= LAST_FEATURE; n++) fprintf(output, "\t%.17g", features.ft[n]);
    fputc('\n', output);
    return 0;
  }
};

void on_definition(void *event, void *) {
  tree declaration = static_cast<tree>(event);
  if (declaration && lang_GNU_CXX() && DECL_SOURCE_FILE(declaration)) {
    std::string file = lrealpath(DECL_SOURCE_FILE(declaration));
    if (places_to_keep.count(file + ":" + std::to_string(DECL_SOURCE_LINE(declaration))))
      DECL_PRESERVE_P(declaration) = TREE_USED(declaration) = 1;
  }
  if (!declaration || lang_GNU_CXX() || decl_function_context(declaration)) return;
  write_key("defined", declaration);
  fputc('\n', output);
}

void on_finish(void *, void *) { fclose(output); }

const char *argument(plugin_name_args *plugin, const char *key) {
  for (int i = 0; i < plugin->argc; i++)
    if (!strcmp(plugin->argv[i].key, key) && plugin->argv[i].value) return plugin->argv[i].value;
  fatal_error(UNKNOWN_LOCATION, "oracle: the argument %s is missing", key);
}

}  // namespace

int plugin_init(plugin_name_args *plugin, plugin_gcc_version *version) {
  // The default check also compares configure lines, which conda rewrites on installation.
  if (strcmp(version->basever, gcc_version.basever)) return 1;
  std::string name = std::string("tree-") + argument(plugin, "pass");
  opt_pass *previous = g->get_passes()->get_pass_by_name(name.c_str());
  if (!previous) fatal_error(UNKNOWN_LOCATION, "oracle: no pass %s", name.c_str());
  output = fopen(argument(plugin, "output"), "w");
  if (!output) fatal_error(UNKNOWN_LOCATION, "oracle: cannot write the output: %m");

  for (int i = 0; i < plugin->argc; i++)
    if (!strcmp(plugin->argv[i].key, "keep")) places_to_keep.insert(plugin->argv[i].value);

  // By now an instance's number is that of its dump, not the 3 of "fre3".
  register_pass_info position = {new OraclePass, previous->name, previous->static_pass_number,
                                 PASS_POS_INSERT_AFTER};
  register_callback(plugin->base_name, PLUGIN_PASS_MANAGER_SETUP, NULL, &position);
  register_callback(plugin->base_name, PLUGIN_FINISH_PARSE_FUNCTION, on_definition, NULL);
  register_callback(plugin->base_name, PLUGIN_FINISH, on_finish, NULL);
  return 0;
}
