"""This walk holds each node against the policy."""

import ast
import functools
import re
from collections.abc import Collection, Mapping

from tabwright_sandbox.scan import embedded, judge, policy
from tabwright_sandbox.scan.meanings import BUFFER, BUILT, GAP, NONE, UNKNOWN, Resolver
from tabwright_sandbox.scan.names import Function, NameResolver, TooInvolved
from tabwright_sandbox.scan.policy import Harm
from tabwright_sandbox.scan.violation import Violation

_MAX_EMBEDDED_CHARACTERS = 400_000
_STYLE_FILE = re.compile(r"[/\\]|\.mplstyle$")
_QUERY = re.compile(r"\s*(SELECT|WITH|FROM)\s+[\w*\"'(]", re.IGNORECASE)
_IN_MEMORY = re.compile(rf"(:memory:.*|:default:|{GAP}|)")
_FORMULA_ROOTS = ("statsmodels.formula.", "patsy.", "formulaic.")


class Checker:
    def __init__(
        self, tree: ast.Module, tables: Mapping[str, str], allow: Collection[str], file_name: str
    ) -> None:
        self.names = NameResolver(tree)
        self.variables = set(tables.values())
        self.resolver = Resolver(self.names, self.variables)
        self.wording = judge.Wording(tables)
        self.allow = allow
        self.file_name = file_name
        self.calls: list[tuple[ast.Call, str, int]] = []
        """This lists each call of a function whose full name is known, with its name and line."""
        self._found: dict[tuple[int, str], Violation] = {}
        self._embedded_line: int | None = None
        self._embedded_size = 0
        self._names_duckdb = any(
            "duckdb" in (getattr(node, field, "") for field in ("id", "name", "module"))
            for node in self.names.nodes
        )

    def violations(self) -> list[Violation]:
        self._check(self.names.nodes)
        return list(self._found.values())

    def _check(self, nodes: list[ast.AST]) -> None:
        for node in nodes:
            match node:
                case ast.Name(ctx=ast.Load()):
                    self._name(node)
                case ast.Attribute():
                    self._attribute(node, node.value, node.attr)
                case ast.Call():
                    self._call(node)
                case ast.Constant(value=str(text)) if "{" in text:
                    self._format_text(node, text)
                case ast.Import() | ast.ImportFrom():
                    self._import(node)
                case ast.MatchClass():
                    for name in node.kwd_attrs:
                        self._refuse(node, name, judge.attribute_harm(name))

    def _line(self, node: ast.AST) -> int:
        line = getattr(node, "end_lineno" if isinstance(node, ast.Attribute) else "lineno", 1)
        return self._embedded_line or line

    def _add(self, violation: Violation) -> None:
        self._found.setdefault((violation.line, violation.rule), violation)

    def _refuse(self, node: ast.AST, name: str, harm: Harm | None) -> None:
        if harm:
            call = self._call_of(node)
            target = _target(call, 0) if call else None
            targets = self.resolver.texts(target) if target else []
            name = name.replace(GAP, "...").replace(BUILT, "...")
            self._add(self.wording.harm(self._line(node), name, harm, targets))

    def _call_of(self, node: ast.AST) -> ast.Call | None:
        parent = self.names.parent_of.get(node)
        return parent if isinstance(parent, ast.Call) and parent.func is node else None

    def _import(self, node: ast.Import | ast.ImportFrom) -> None:
        for alias in node.names:
            module = path = alias.name
            if isinstance(node, ast.ImportFrom):
                module = "." * node.level + (node.module or "")
                path = module if alias.name == "*" else f"{module}.{alias.name}"
            root = module.partition(".")[0]
            if not judge.is_importable(root, self.allow):
                self._add(self.wording.module(node.lineno, module))
            elif root not in self.allow and (harm := judge.path_harm(policy.canonical(path))):
                standard = root in policy.PARTLY_ALLOWED and harm == "internals"
                if standard:
                    self._add(self.wording.module(node.lineno, path))
                else:
                    self._refuse(node, path, harm)

    def _name(self, node: ast.Name) -> None:
        name = node.id
        if name in policy.BUILTINS and self._may_be_builtin(node):
            self._refuse(node, name, policy.BUILTINS[name])
        elif judge.is_dunder(name):
            self._refuse(node, name, judge.attribute_harm(name))
        elif name in ("os", "sys") and self._is_unimported_module(node):
            self._add(self.wording.module(self._line(node), name))
        self._paths(node)

    def _is_unimported_module(self, node: ast.Name) -> bool:
        known = self.names.lookup(node) or node.id in self.variables or node.id in self.allow
        used = self.names.parent_of[node]
        members = policy.words("system popen listdir getcwd environ path remove modules exit")
        return not known and isinstance(used, ast.Attribute) and used.attr in members

    def _may_be_builtin(self, node: ast.Name) -> bool:
        """It cannot be where `open`, `input` and the like are the names of data."""
        call, parent = self._call_of(node), self.names.parent_of[node]
        if call and node.id in ("globals", "locals"):
            use = self.names.parent_of[call]
            if isinstance(use, ast.Compare) and isinstance(use.ops[0], ast.In | ast.NotIn):
                return False
        scope = self.names.lookup(node)
        if scope is not None and isinstance(scope.owner, Function):
            return False
        if call:
            sources = scope.sources[node.id] if scope else [None]
            own = all(isinstance(source, Function | str) for source in sources)
            return not (
                own or (scope and scope.owner and not isinstance(scope.owner, ast.ClassDef))
            )
        operand = ast.Attribute | ast.Subscript | ast.BinOp | ast.UnaryOp | ast.Compare
        if self._embedded_line or node.id in self.variables or isinstance(parent, operand):
            return False
        if scope is None:
            return True
        in_order = scope is self.names.scope_of[node] and isinstance(
            scope.owner, ast.ClassDef | None
        )
        return in_order and (node.lineno, node.col_offset) < scope.first_bound[node.id]

    def _paths(self, node: ast.expr) -> None:
        for path in self.resolver.paths(node):
            root = path.partition(".")[0]
            if root in self.allow:
                continue
            if root == "builtins":
                self._builtin(node, path)
            elif not judge.is_importable(root, self.allow):
                if not any(violation.rule == "import" for violation in self._found.values()):
                    self._add(self.wording.module(self._line(node), root))
            elif path in policy.BUFFER_FUNCTIONS:
                self._buffer_only(node, path, policy.BUFFER_FUNCTIONS[path])
            elif path in policy.ATTRIBUTE_TAKERS or path == "pandas.eval":
                self._refuse(node, path, None if self._call_of(node) else "dynamic")
            else:
                self._refuse(node, path, judge.path_harm(path))

    def _builtin(self, node: ast.expr, path: str) -> None:
        name, call = path.partition(".")[2], self._call_of(node)
        if name == "vars" or name.startswith("vars."):
            # A variable of that name from an earlier cell is more likely than an alias.
            if call and name == "vars":
                plain = len(call.args) == 1 and isinstance(call.args[0], ast.Name)
                is_object = plain and not self.resolver.paths(call.args[0])
                self._refuse(node, name, None if is_object else "internals")
        elif path not in policy.ATTRIBUTE_TAKERS or not call:
            self._refuse(node, name or path, "dynamic")

    def _attribute(self, node: ast.expr, owner: ast.expr | None, name: str) -> None:
        """`node` gives the attribute `name` of `owner`, by a dot or by a function like getattr."""
        paths = self.resolver.paths(node)
        self._paths(node)
        if any(path in policy.BUFFER_FUNCTIONS or path.startswith("json.") for path in paths):
            return
        if paths and all(path.partition(".")[0] in self.allow for path in paths):
            self._refuse(node, name, judge.attribute_harm(name) if judge.is_dunder(name) else None)
            return
        parent = self.names.parent_of[node]
        if name == "__class__" and getattr(parent, "attr", "") in ("__name__", "__qualname__"):
            return
        if name in policy.METHODS and name in self.names.defined and not paths:
            return
        if name in policy.BUFFER_METHODS:
            unbound = owner is not None and any(
                path.endswith(("DataFrame", "Series")) for path in self.resolver.paths(owner)
            )
            self._buffer_only(node, name, policy.BUFFER_METHODS[name], position=int(unbound))
        elif name in policy.METHODS and self._call_of(node):
            self._refuse(node, name, policy.METHODS[name])
        else:
            self._refuse(node, name, judge.attribute_harm(name))

    def _buffer_only(self, node: ast.expr, name: str, harm: Harm, position: int = 0) -> None:
        call = self._call_of(node)
        if call is None or not self._stays_in_memory(call, name, position):
            self._refuse(node, name, harm)
        elif name == "numpy.load" and any(k.arg == "allow_pickle" for k in call.keywords):
            self._refuse(node, name, "dynamic")

    def _stays_in_memory(self, call: ast.Call, name: str, position: int) -> bool:
        target = _target(call, position)
        if target is None:
            spread = [keyword.value for keyword in call.keywords if keyword.arg is None]
            keys = {text for options in spread for text in self.resolver.texts(options)}
            unseen = any(not self.resolver.of(options) - UNKNOWN for options in spread)
            return not unseen and not keys & policy.TARGET_KEYWORDS
        if name in ("numpy.loadtxt", "numpy.genfromtxt") and _is_lines(target):
            return True
        return self.resolver.of(target) <= BUFFER | NONE

    def _call(self, call: ast.Call) -> None:
        function, paths = call.func, self.resolver.paths(call.func)
        name = getattr(function, "attr", None) or getattr(function, "id", "")
        if name in policy.BUILTINS and isinstance(function, ast.Name):
            paths = [name] if self._may_be_builtin(function) else paths
        self.calls += [(call, path, self._line(function)) for path in paths]
        for path in paths:
            name = path.rpartition(".")[2]
            if path in policy.ATTRIBUTE_TAKERS:
                self._named_attributes(call, path)
        self._keywords(call, name)
        if self._duckdb_call(call, name, paths):
            return
        first = _target(call, 0, ("expr", "formula", "formula_like", "func", "style", "backend"))
        if first is None:
            return
        if name in ("query", "eval"):
            self._embedded(first, formula=False)
        elif name == "from_formula" or any(path.startswith(_FORMULA_ROOTS) for path in paths):
            self._embedded(first, formula=True)
        elif name in policy.DISPATCHERS:
            for text in self.resolver.texts(first):
                if text in policy.BUFFER_METHODS and len(call.args) + len(call.keywords) > 1:
                    self._refuse(call, text, policy.BUFFER_METHODS[text])
                self._refuse(call, text, judge.attribute_harm(text))
        elif name in ("format", "format_map") and isinstance(function, ast.Attribute):
            for text in self.resolver.texts(function.value):
                self._format_text(call, text)
        elif name in ("use", "context", "switch_backend") and paths:
            is_file = any(map(_STYLE_FILE.search, self.resolver.texts(first)))
            self._refuse(function, paths[0], "read" if is_file else None)

    def _duckdb_call(self, call: ast.Call, name: str, paths: list[str]) -> bool:
        """Judge what the call hands to DuckDB. True when it is surely none of pandas'."""
        is_known = f"duckdb.{name}" in paths
        arguments = [*call.args, *(keyword.value for keyword in call.keywords)]
        if is_known and name == "connect":
            self._connection(call)
        elif is_known and name in ("table", "view", "table_function") and arguments:
            self._sql(arguments[0], "FROM {}()" if name == "table_function" else 'FROM "{}"')
        elif name in policy.SQL_RUNNERS and (is_known or isinstance(call.func, ast.Attribute)):
            # A relation's `query` and `query_df` take a name first, and others take values after.
            named = [k.value for k in call.keywords if k.arg in ("query", "sql_query")]
            last = name == "query_df" or (name == "query" and not is_known)
            for argument in named or (call.args[-1:] if last else call.args[:1]):
                if is_known or name != "query" or len(call.args) > 1 or self._is_query(argument):
                    self._sql(argument, whole=True)
                    is_known = is_known or name != "query"
        elif name in policy.SQL_BUILDERS and self._names_duckdb:
            for argument in arguments:
                self._sql(argument)
        return is_known

    def _is_query(self, node: ast.expr) -> bool:
        return any(map(_QUERY.match, self.resolver.texts(node)))

    def _connection(self, call: ast.Call) -> None:
        database = _target(call, 0, ("database",))
        for text in self.resolver.texts(database) if database else ():
            if not _IN_MEMORY.fullmatch(text):
                harm: Harm = "network" if text.startswith("md:") else "read"
                self._add(self.wording.harm(self._line(call), "duckdb.connect(path)", harm, [text]))
        if _target(call, 2, ("config",)):
            self._refuse(call, "duckdb.connect(config=...)", "setting")

    def _sql(self, argument: ast.expr, template: str = "{}", *, whole: bool = False) -> None:
        # sqlglot is slow to import, and most code has no SQL.
        from tabwright_sandbox.scan import sql

        last_line = self._embedded_line or argument.end_lineno or 1
        for text in sorted(set(self.resolver.texts(argument)) - self._labels):
            self._spend(len(text))
            text = template.format(text.replace(GAP, "_").replace(BUILT, "_"))
            for name, harm, target, start in sql.findings(text, whole=whole):
                line = min(self._line(argument) + text.count("\n", 0, start), last_line)
                self._add(self.wording.harm(line, name, harm, [target]))

    @functools.cached_property
    def _labels(self) -> set[object]:
        """A dict of queries stands for its keys too, and "load factor" reads as a statement."""
        keys = (key for n in self.names.nodes if isinstance(n, ast.Dict) for key in n.keys)
        return {key.value for key in keys if isinstance(key, ast.Constant)}

    def _spend(self, characters: int) -> None:
        self._embedded_size += characters
        if self._embedded_size > _MAX_EMBEDDED_CHARACTERS:
            raise TooInvolved

    def _keywords(self, call: ast.Call, name: str) -> None:
        for keyword in call.keywords:
            harm = policy.KEYWORDS.get((name, keyword.arg or ""))
            if harm and not self.resolver.of(keyword.value) <= BUFFER | NONE:
                self._refuse(keyword, f"{name}({keyword.arg}=...)", harm)
            elif keyword.arg == "input" and "filename" in self.resolver.texts(keyword.value):
                self._refuse(keyword, f"{name}(input='filename')", "read")

    def _named_attributes(self, call: ast.Call, path: str) -> None:
        position = policy.ATTRIBUTE_TAKERS[path]
        taker = path.removeprefix("builtins.")
        if any(isinstance(argument, ast.Starred) for argument in call.args[: position or 0]):
            self._refuse(call, taker, "dynamic")
        owner = call.args[0] if position == 1 and call.args else None
        in_library = owner is not None and any(
            path not in ("pandas.DataFrame", "pandas.Series") for path in self.resolver.paths(owner)
        )
        for argument in call.args if position is None else call.args[position : position + 1]:
            for text in self.resolver.texts(argument):
                if BUILT in text or (
                    GAP in text and (in_library or judge.may_be_risky(text.split(GAP)))
                ):
                    self._refuse(call, f"{taker} with a computed name", "dynamic")
                elif owner is not None:
                    self._attribute(call, owner, text)
                else:
                    for name in text.split("."):
                        self._detached_attribute(call, name, called=position == 0)

    def _detached_attribute(self, call: ast.Call, name: str, *, called: bool) -> None:
        harm = judge.attribute_harm(name)
        if (
            not called
            or len(call.args) > 1
            or {k.arg for k in call.keywords} & policy.TARGET_KEYWORDS
        ):
            harm = harm or policy.BUFFER_METHODS.get(name)
        self._refuse(call, name, harm or (policy.METHODS.get(name) if called else None))
        # Applied to a library at once, it is as good as a dot.
        if (use := self._call_of(call)) and use.args:
            for path in self.resolver.paths(use.args[0]):
                member = f"{path}.{name}"
                self._refuse(call, member, policy.BUFFER_FUNCTIONS.get(member))
                self._refuse(call, member, judge.path_harm(member))

    def _format_text(self, node: ast.AST, text: str) -> None:
        for name in embedded.format_attributes(text):
            if judge.attribute_harm(name) == "internals":
                self._refuse(node, name, "internals")

    def _embedded(self, argument: ast.expr, *, formula: bool) -> None:
        outer_line, line = self._embedded_line, self._line(argument)
        for text in self.resolver.texts(argument):
            if "(" not in text and "." not in text and "__" not in text:
                continue
            self._spend(len(text))
            tree = embedded.parse(text, self.file_name, formula=formula)
            self._embedded_line = line
            self._check(self.names.add(tree, self.names.scope_of[argument]))
            self._embedded_line = outer_line


def _target(
    call: ast.Call, position: int, keywords: Collection[str] = policy.TARGET_KEYWORDS
) -> ast.expr | None:
    if len(call.args) > position:
        return call.args[position]
    return next((keyword.value for keyword in call.keywords if keyword.arg in keywords), None)


def _is_lines(node: ast.expr) -> bool:
    method = getattr(getattr(node, "func", None), "attr", "")
    return isinstance(node, ast.List | ast.ListComp) or method in ("splitlines", "split")
