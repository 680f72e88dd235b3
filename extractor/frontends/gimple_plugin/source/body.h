// States the statements of one function.
#pragma once

#include "graph.h"
#include "operands.h"

namespace featlog {

// Labels and jumps restate the edges; the others are hints and debug statements.
bool says_nothing(gimple *statement) {
  enum gimple_code code = gimple_code(statement);
  return code == GIMPLE_LABEL || code == GIMPLE_DEBUG || code == GIMPLE_NOP ||
         code == GIMPLE_PREDICT;
}

const char *kind_of_instruction(gimple *statement) {
  if (gimple_code(statement) == GIMPLE_COND) return "condition";
  if (is_gimple_call(statement) && gimple_call_internal_p(statement)) return "internal_call";
  return gimple_code_name[gimple_code(statement)] + strlen("gimple_");
}

class Body {
 public:
  Body(function *fun, Entity owner)
      : fun(fun), owner(owner), graph(fun, owner), operands(fun, owner) {}

  void state_all() {
    int position = 0;
    for (tree each = DECL_ARGUMENTS(fun->decl); each; each = DECL_CHAIN(each))
      state("parameter", {owner, ++position, operands.variable(each)});
    basic_block block;
    FOR_EACH_BB_FN(block, fun) {
      position = 0;
      for (gphi_iterator at = gsi_start_phis(block); !gsi_end_p(at); gsi_next(&at))
        state_phi(at.phi(), new_statement(at.phi(), block, ++position));
      for (gimple_stmt_iterator at = gsi_start_bb(block); !gsi_end_p(at); gsi_next(&at))
        if (!says_nothing(gsi_stmt(at))) state_statement(gsi_stmt(at), block, ++position);
    }
  }

 private:
  function *fun;
  Entity owner;
  Graph graph;
  Operands operands;

  Entity new_statement(gimple *statement, basic_block block, int position) {
    Entity entity = new_entity(owner);
    state("statement", {entity, graph.block(block), position});
    if (request.wants_statement_text)
      state("statement_text", {entity, Unique{statement_text(statement)}});
    return entity;
  }

  void state_phi(gphi *phi, Entity entity) {
    state("phi", {entity, graph.block(gimple_bb(phi))});
    state("phi_result", {entity, operands(gimple_phi_result(phi))});
    for (unsigned k = 0; k < gimple_phi_num_args(phi); k++)
      if (tree value = gimple_phi_arg_def(phi, k))
        state("phi_argument",
              {entity, graph.block(gimple_phi_arg_edge(phi, k)->src), operands(value)});
  }

  void state_statement(gimple *statement, basic_block block, int position) {
    Entity entity = new_statement(statement, block, position);
    state_place("statement_location", entity, gimple_location(statement));
    if (gimple_clobber_p(statement)) {
      state("clobber", {entity, operands(gimple_assign_lhs(statement))});
    } else {
      state("instruction", {entity, graph.block(block)});
      state_instruction(statement, entity);
      state_exceptions(statement, entity);
    }
    if (tree used = gimple_vuse(statement)) state("virtual_use", {entity, operands(used)});
    if (tree made = gimple_vdef(statement)) state("virtual_definition", {entity, operands(made)});
  }

  void state_operand(Entity instruction, const char *role, int position, tree operand) {
    if (operand) state("operand", {instruction, role, position, operands(operand)});
  }

  void state_instruction(gimple *statement, Entity entity) {
    const char *kind = kind_of_instruction(statement), *code = kind;
    state("instruction_kind", {entity, kind});
    if (gassign *assignment = dyn_cast<gassign *>(statement)) {
      code = get_tree_code_name(gimple_assign_rhs_code(assignment));
      state_operand(entity, "result", 1, gimple_assign_lhs(assignment));
      for (unsigned k = 1; k < gimple_num_ops(assignment); k++)
        state_operand(entity, "input", k, gimple_op(assignment, k));
    } else if (gcond *condition = dyn_cast<gcond *>(statement)) {
      code = get_tree_code_name(gimple_cond_code(condition));
      state_operand(entity, "input", 1, gimple_cond_lhs(condition));
      state_operand(entity, "input", 2, gimple_cond_rhs(condition));
    } else if (gcall *call = dyn_cast<gcall *>(statement)) {
      state_call(call, entity);
    } else if (gswitch *choice = dyn_cast<gswitch *>(statement)) {
      state_switch(choice, entity);
    } else if (greturn *exit = dyn_cast<greturn *>(statement)) {
      state_operand(entity, "input", 1, gimple_return_retval(exit));
    } else if (ggoto *jump = dyn_cast<ggoto *>(statement)) {
      state_operand(entity, "input", 1, gimple_goto_dest(jump));
    } else if (gasm *assembly = dyn_cast<gasm *>(statement)) {
      for (unsigned k = 0; k < gimple_asm_noutputs(assembly); k++)
        state_operand(entity, "result", k + 1, TREE_VALUE(gimple_asm_output_op(assembly, k)));
      for (unsigned k = 0; k < gimple_asm_ninputs(assembly); k++)
        state_operand(entity, "input", k + 1, TREE_VALUE(gimple_asm_input_op(assembly, k)));
    }
    state("opcode", {entity, code});
  }

  void state_call(gcall *call, Entity entity) {
    state_operand(entity, "result", 1, gimple_call_lhs(call));
    for (unsigned k = 0; k < gimple_call_num_args(call); k++)
      state_operand(entity, "input", k + 1, gimple_call_arg(call, k));
    state_operand(entity, "chain", 1, gimple_call_chain(call));
    if (gimple_call_internal_p(call))
      state("internal_call", {entity, internal_fn_name(gimple_call_internal_fn(call))});
    else
      state_callee(call, entity);
    if (gimple_call_return_slot_opt_p(call))
      state("call_flag", {entity, "return slot optimization"});
    if (gimple_call_tail_p(call)) state("call_flag", {entity, "tail call"});
    if (gimple_call_must_tail_p(call)) state("call_flag", {entity, "must tail call"});
    if (!pt_solution_empty_p(gimple_call_use_set(call)))
      state("call_read_set", {entity, operands.memory_set(*gimple_call_use_set(call))});
    if (!pt_solution_empty_p(gimple_call_clobber_set(call)))
      state("call_write_set", {entity, operands.memory_set(*gimple_call_clobber_set(call))});
  }

  void state_callee(gcall *call, Entity entity) {
    state("call_type", {entity, type_entity(gimple_call_return_type(call))});
    if (tree callee = gimple_call_fndecl(call))
      return state("direct_call", {entity, function_entity(callee)});
    tree pointer = gimple_call_fn(call);
    if (TREE_CODE(pointer) == OBJ_TYPE_REF) {
      tree seen_as = TYPE_METHOD_BASETYPE(TREE_TYPE(TREE_TYPE(pointer)));
      state("virtual_call", {entity, type_entity(seen_as), constant(OBJ_TYPE_REF_TOKEN(pointer))});
      pointer = OBJ_TYPE_REF_EXPR(pointer);
    }
    state_operand(entity, "callee", 1, pointer);
  }

  void state_switch(gswitch *choice, Entity entity) {
    state_operand(entity, "input", 1, gimple_switch_index(choice));
    for (unsigned k = 0; k < gimple_switch_num_labels(choice); k++) {
      tree each = gimple_switch_label(choice, k), first = CASE_LOW(each);
      Entity target = graph.block_at(CASE_LABEL(each));
      int64_t low, high;
      if (!first)
        state("switch_default", {entity, target});
      else if (fits_a_number(first, &low) &&
               fits_a_number(CASE_HIGH(each) ? CASE_HIGH(each) : first, &high))
        state("switch_case", {entity, low, high, target});
    }
  }

  void state_exceptions(gimple *statement, Entity entity) {
    if (stmt_could_throw_p(fun, statement)) state("may_throw", {entity});
    int pad = lookup_stmt_eh_lp_fn(fun, statement);
    if (Entity region = pad ? graph.region(get_eh_region_from_lp_number_fn(fun, pad)) : Entity())
      state("instruction_region", {entity, region});
  }
};

}  // namespace featlog
