// GCC's own headers. They poison names that the standard ones use, and depend on their order.
#pragma once

#include <cmath>
#include <cxxabi.h>
#include <deque>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unordered_map>
#include <utility>
#define INCLUDE_MAP
#define INCLUDE_MEMORY
#define INCLUDE_SET
#define INCLUDE_STRING
#define INCLUDE_VECTOR
#include "gcc-plugin.h"
#include "plugin-version.h"
#include "backend.h"
#include "cp/cp-tree.h"
#include "c-family/c-pragma.h"
#include "internal-fn.h"
#include "gimple.h"
#include "tree-pass.h"
#include "ssa.h"
#include "cgraph.h"
#include "gimple-pretty-print.h"
#include "diagnostic.h"
#include "fold-const.h"
#include "gimple-iterator.h"
#include "cfgloop.h"
#include "tree-cfg.h"
#include "tree-eh.h"
#include "except.h"
#include "sreal.h"
#include "attribs.h"
#include "langhooks.h"
#include "context.h"
#include "pass_manager.h"

// Only the C++ compiler has these, and the same binary is loaded for C and Fortran.
#undef seen_error
extern tree cp_global_trees[CPTI_MAX] __attribute__((weak));
extern const char *type_as_string(tree, int) __attribute__((weak));
#ifdef DECL_RAMP_FN
extern tree coro_get_ramp_function(tree) __attribute__((weak));
#endif
extern decltype(c_register_pragma) c_register_pragma __attribute__((weak));
extern decltype(instantiate_pending_templates) instantiate_pending_templates __attribute__((weak));
extern decltype(uses_template_parms) uses_template_parms __attribute__((weak));
