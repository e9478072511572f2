/*
 * dump-header-abi INCLUDE_DIRECTORY HEADER... -- [FLAG...]
 * Prints a "key = value" line for each type, field, constant, symbol and macro that the HEADERs
 * define. libclang enumerates the definitions, so the list is complete.
 */
#include <clang-c/Index.h>
#include <err.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define PROBE_PREFIX "macro_probe_"

static const char *include_directory;
static char **headers;
static FILE *probe_source;

/* Disposes of `string` and returns a copy, which is valid for the next three calls. */
static const char *consume_cx_string(CXString string)
{
	static char buffers[4][1024];
	static unsigned int next_index;
	char *text = buffers[next_index++ % 4];

	snprintf(text, sizeof(buffers[0]), "%s", clang_getCString(string) ?: "");
	clang_disposeString(string);
	return text;
}

/* Returns "" for an anonymous declaration, which libclang spells as its source location. */
static const char *get_cursor_name(CXCursor cursor)
{
	const char *name = consume_cx_string(clang_getCursorSpelling(cursor));

	return strchr(name, '(') ? "" : name;
}

/*
 * A `header` "name.h" also matches each `path` under "name/". A relative `header` is resolved in
 * `include_directory`.
 */
static bool path_matches_header(const char *path, const char *header)
{
	size_t directory_length = strlen(include_directory),
	       stem_length = strlen(header) - strlen(".h");

	if (*header == '/')
		return !strcmp(path, header);
	if (strncmp(path, include_directory, directory_length) != 0)
		return false;
	path += directory_length + 1;
	return !strcmp(path, header) ||
	       (!strncmp(path, header, stem_length) && path[stem_length] == '/');
}

static bool is_in_selected_headers(CXCursor cursor)
{
	const char *path;
	CXFile file;

	clang_getExpansionLocation(clang_getCursorLocation(cursor), &file, nullptr, nullptr,
				   nullptr);
	path = consume_cx_string(clang_getFileName(file));
	for (char **header = headers; *header; header++)
		if (path_matches_header(path, *header))
			return true;
	return false;
}

struct field_location {
	const char *path;
	long long bit_offset;
};

static enum CXVisitorResult print_field(CXCursor field, CXClientData data)
{
	const struct field_location *parent = data;
	CXType type = clang_getCanonicalType(clang_getCursorType(field));
	const char *name = get_cursor_name(field);
	char path[1024];
	struct field_location location = { path, parent->bit_offset +
							 clang_Cursor_getOffsetOfField(field) };

	snprintf(path, sizeof(path), "%s%s%s", parent->path, *name ? "." : "", name);
	if (*name && clang_Cursor_isBitField(field))
		printf("field %s = bit %lld, width %d\n", path, location.bit_offset,
		       clang_getFieldDeclBitWidth(field));
	else if (*name)
		printf("field %s = offset %lld, size %lld\n", path, location.bit_offset / 8,
		       clang_Type_getSizeOf(type));
	if (type.kind == CXType_Record && !*get_cursor_name(clang_getTypeDeclaration(type)))
		clang_Type_visitFields(type, print_field, &location);
	return CXVisit_Continue;
}

static void print_type(CXCursor cursor, const char *kind, bool with_fields)
{
	CXType type = clang_getCanonicalType(clang_getCursorType(cursor));
	char name[256];
	struct field_location location = { name, 0 };

	snprintf(name, sizeof(name), "%s", get_cursor_name(cursor));
	if (!*name || clang_Type_getSizeOf(type) < 0)
		return;
	printf("%s %s = size %lld, align %lld\n", kind, name, clang_Type_getSizeOf(type),
	       clang_Type_getAlignOf(type));
	if (with_fields && type.kind == CXType_Record)
		clang_Type_visitFields(type, print_field, &location);
}

static void print_constant(CXCursor variable, const char *name)
{
	CXEvalResult result = clang_Cursor_Evaluate(variable);

	if (result && clang_EvalResult_getKind(result) == CXEval_Int)
		printf("constant %s = %lld\n", name, clang_EvalResult_getAsLongLong(result));
	else if (result && clang_EvalResult_getKind(result) == CXEval_StrLiteral)
		printf("constant %s = \"%s\"\n", name, clang_EvalResult_getAsStr(result));
	clang_EvalResult_dispose(result);
}

static enum CXChildVisitResult print_abi_entries(CXCursor cursor, CXCursor parent,
						 CXClientData data)
{
	CXType type = clang_getCanonicalType(clang_getCursorType(cursor));
	const char *name = get_cursor_name(cursor);

	if (cursor.kind == CXCursor_VarDecl && !strncmp(name, PROBE_PREFIX, strlen(PROBE_PREFIX))) {
		print_constant(cursor, name + strlen(PROBE_PREFIX));
		return CXChildVisit_Continue;
	}
	/* An enum may include its constants from another file, so test the enum's location. */
	if (!is_in_selected_headers(parent.kind == CXCursor_EnumDecl ? parent : cursor))
		return CXChildVisit_Continue;
	switch (cursor.kind) {
	case CXCursor_StructDecl:
	case CXCursor_UnionDecl:
	case CXCursor_EnumDecl:
		if (clang_isCursorDefinition(cursor))
			print_type(cursor, "type", true);
		return CXChildVisit_Recurse;
	case CXCursor_TypedefDecl:
		print_type(cursor, "typedef", !*get_cursor_name(clang_getTypeDeclaration(type)));
		break;
	case CXCursor_EnumConstantDecl:
		printf("constant %s = %lld\n", name, clang_getEnumConstantDeclValue(cursor));
		break;
	case CXCursor_FunctionDecl:
	case CXCursor_VarDecl:
		printf("symbol %s = %s\n", name, consume_cx_string(clang_getTypeSpelling(type)));
		break;
	case CXCursor_MacroDefinition:
		printf("macro %s = defined\n", name);
		break;
	default:
		break;
	}
	return CXChildVisit_Continue;
}

/*
 * Appends a variable that is initialized with the macro. If the macro is not a constant, only that
 * declaration fails to compile.
 */
static enum CXChildVisitResult add_macro_probe(CXCursor cursor, CXCursor parent, CXClientData data)
{
	if (cursor.kind == CXCursor_MacroDefinition && is_in_selected_headers(cursor) &&
	    !clang_Cursor_isMacroFunctionLike(cursor))
		fprintf(probe_source, "static const __auto_type " PROBE_PREFIX "%s = %s;\n",
			get_cursor_name(cursor), get_cursor_name(cursor));
	return CXChildVisit_Continue;
}

static void parse_and_visit(const char *source_text, const char **flags, int flag_count,
			    CXCursorVisitor visitor)
{
	struct CXUnsavedFile file = { "probe.c", source_text, strlen(source_text) };
	CXIndex index = clang_createIndex(0, 0);
	CXTranslationUnit unit =
		clang_parseTranslationUnit(index, file.Filename, flags, flag_count, &file, 1,
					   CXTranslationUnit_DetailedPreprocessingRecord);

	if (!unit)
		errx(1, "clang_parseTranslationUnit failed for %s", file.Filename);
	for (unsigned int i = 0; visitor == add_macro_probe && i < clang_getNumDiagnostics(unit);
	     i++)
		if (clang_getDiagnosticSeverity(clang_getDiagnostic(unit, i)) >= CXDiagnostic_Error)
			errx(1, "%s",
			     consume_cx_string(
				     clang_formatDiagnostic(clang_getDiagnostic(unit, i),
							    CXDiagnostic_DisplaySourceLocation)));
	clang_visitChildren(clang_getTranslationUnitCursor(unit), visitor, nullptr);
	clang_disposeTranslationUnit(unit);
	clang_disposeIndex(index);
}

int main(int argc, char **argv)
{
	const char *flags[64] = { "-ferror-limit=0", "-w", "-I", argv[1] };
	int flag_count = 4, arg_index = 2;
	size_t source_size;
	char *source_text;

	probe_source = open_memstream(&source_text, &source_size);
	for (; arg_index < argc && strcmp(argv[arg_index], "--") != 0; arg_index++)
		fprintf(probe_source, "#include <%s>\n", argv[arg_index]);
	if (arg_index >= argc || argc - arg_index > 60)
		errx(2, "usage: dump-header-abi INCLUDE_DIRECTORY HEADER... -- [FLAG...]");
	include_directory = argv[1];
	headers = argv + 2;
	for (argv[arg_index++] = nullptr; arg_index < argc; arg_index++)
		flags[flag_count++] = argv[arg_index];

	fflush(probe_source);
	parse_and_visit(source_text, flags, flag_count, add_macro_probe);
	fclose(probe_source);
	parse_and_visit(source_text, flags, flag_count, print_abi_entries);
	free(source_text);
	return 0;
}
