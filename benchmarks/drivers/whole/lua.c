/* Runs a script that sorts, matches strings, recurses and fills tables. */

#include "lauxlib.h"
#include "lualib.h"
#include "inputs.h"

static lua_State *state;
static const char script[] =
    "local function fib(n) return n < 2 and n or fib(n - 1) + fib(n - 2) end "
    "function work(s) local a, seen, n = {}, {}, 0 "
    "  for i = 1, 6000 do s = (s * 75 + 74) % 65537; a[i] = s "
    "    local k = 'k' .. s % 500; seen[k] = (seen[k] or 0) + 1 end "
    "  table.sort(a, function (x, y) return x < y end) "
    "  for k, v in pairs(seen) do n = n + v * #k end "
    "  for w in table.concat(a, ','):gmatch('%d+') do n = n + #w end "
    "  return n + a[3000] + fib(21) end";

static void prepare(void)
{
    state = luaL_newstate();
    luaL_openlibs(state);
    record(luaL_dostring(state, script));
}

static void run_round(void)
{
    lua_getglobal(state, "work");
    lua_pushinteger(state, random_below(60000));
    lua_call(state, 1, 1);
    record(lua_tointeger(state, -1));
    lua_pop(state, 1);
}
