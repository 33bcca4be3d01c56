#pragma once

#include "parser/ast.hpp"
#include "parser/tokens.hpp"

// The leaves of the grammar. A `scan_` function moves the cursor only if it succeeds, and an `at_`
// function looks a few tokens ahead, which is all that the grammar needs to choose a branch.
namespace codims::parser {

bool scan_word(Cursor& at, ast::Name& out);  // reserved or not
bool scan_name(Cursor& at, ast::Name& out);

// Where no subtraction can stand, `a-b` is the name `a_b`.
bool scan_label(Cursor& at, ast::Name& out);
bool scan_alias(Cursor& at, ast::Name& out);  // after AS, where text serves too
bool scan_bare_alias(Cursor& at, ast::Name& out);
bool scan_option_name(Cursor& at, ast::Name& out);  // takes the "=>" too

bool scan_type(Cursor& at, ast::Name& out);
bool scan_literal(Cursor& at, ast::Expr& out);
bool scan_path(Cursor& at, ast::Expr& out);
bool scan_parameter(Cursor& at, ast::Expr& out);
bool scan_star(Cursor& at, ast::Expr& out);

// Each gives the name of the operator's program.
bool scan_component(Cursor& at, ast::Name& out);
bool scan_arithmetic_operator(Cursor& at, ast::Name& out);
bool scan_order_operator(Cursor& at, ast::Name& out);
bool scan_equality_operator(Cursor& at, ast::Name& out);

bool at_call(Cursor at);
bool at_option(Cursor at);
bool at_query(Cursor at);
bool at_subquery(Cursor at);    // "(" and a query
bool at_join_group(Cursor at);  // parentheses that hold no query
bool at_recursive(Cursor at);   // the keyword, and no query of that name
bool at_list_comma(Cursor at);  // a comma that does not start the next option of a call
bool at_end(Cursor at);

}  // namespace codims::parser
