/* Runs a script that sorts, joins strings and fills objects. */

#include "mujs.h"
#include "inputs.h"

static js_State *state;
static const char script[] =
    "function work(s) { var a = [], seen = {}, n = 0;"
    "  for (var i = 0; i < 3000; i++) { s = (s * 75 + 74) % 65537; a.push(s);"
    "    var k = 'k' + s % 500; seen[k] = (seen[k] || 0) + 1; }"
    "  a.sort(function (x, y) { return x - y; });"
    "  for (var k in seen) n += seen[k] * k.length;"
    "  return n + a[1500] + a.join(',').length; }";

static void prepare(void)
{
    state = js_newstate(0, 0, 0);
    js_dostring(state, script);
}

static void run_round(void)
{
    js_getglobal(state, "work");
    js_pushnull(state);
    js_pushnumber(state, random_below(60000));
    js_call(state, 1);
    record(js_tonumber(state, -1));
    js_pop(state, 1);
}
