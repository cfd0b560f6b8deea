/* sql/ast_write.h: what the writers of expressions and of queries share. An `opening` is left out for an empty list. */
#pragma once

#include "sql/ast.h"

void ast_write_quoted(Str value, char quote, Text *text);
void ast_write_name(Str name, Text *text);

/* With their labels as aliases. */
void ast_write_list(const char *opening, const AstList *list, Text *text);
void ast_write_order(const char *opening, const AstOrderList *order, Text *text);
void ast_write_window(const AstWindow *window, Text *text);
void ast_write_query(const AstQuery *query, Text *text);
