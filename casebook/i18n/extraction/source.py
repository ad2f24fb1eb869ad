"""The package's syntax trees, with what each name is set to and what each function is given."""

import ast
from collections import defaultdict
from collections.abc import Iterator, Mapping

Function = ast.FunctionDef | ast.AsyncFunctionDef
Scope = Function | ast.Module


def last_name(node: ast.AST) -> str:
    """`c` of `a.b.c`, of `c` and of `c()`."""
    match node:
        case ast.Name(id=name) | ast.Attribute(attr=name):
            return name
        case ast.Call(func=inner) | ast.Subscript(value=inner) | ast.Await(value=inner):
            return last_name(inner)
    return ""


class Source:
    def __init__(self, files: Mapping[str, str]) -> None:
        self.trees = {name: ast.parse(text) for name, text in files.items()}
        self.parent: dict[ast.AST, ast.AST] = {}
        self.module: dict[ast.AST, ast.Module] = {}
        self.functions: dict[str, list[Function]] = defaultdict(list)
        self._scope: dict[ast.AST, Scope] = {}
        self._calls: dict[str, list[ast.Call]] = defaultdict(list)
        self._values: dict[tuple[Scope, str], list[ast.AST]] = defaultdict(list)
        self._constants: dict[str, list[ast.AST]] = defaultdict(list)
        self._returned: set[tuple[Scope, str]] = set()
        for tree in self.trees.values():
            self._index(tree, tree, tree)

    def _index(self, node: ast.AST, scope: Scope, module: ast.Module) -> None:
        self._scope[node], self.module[node] = scope, module
        match node:
            case ast.FunctionDef() | ast.AsyncFunctionDef():
                self.functions[node.name].append(node)
                scope = node
            case ast.Call(func=ast.Attribute(value=ast.Name(id=name), attr="append" | "extend")):
                self._values[scope, name].append(ast.List(node.args))
            case ast.Call():
                self._calls[last_name(node)].append(node)
            case ast.Assign(targets=[target], value=value) | ast.NamedExpr(target=target, value=value):
                self._bind(target, value, scope)
            case ast.AnnAssign(target=target, value=ast.expr() as value):
                self._bind(target, value, scope)
            case ast.AugAssign(target=target, value=value):
                self._bind(target, ast.List([value]), scope)
            case ast.For(target=target, iter=items) | ast.comprehension(target=target, iter=items):
                self._bind(target, ast.Starred(items), scope)
            case ast.arg(arg=name) | ast.ExceptHandler(name=str() as name):
                self._values[scope, name].append(node)
            case ast.Return(value=ast.Name(id=name)) | ast.Yield(value=ast.Name(id=name)):
                self._returned.add((scope, name))
        for child in ast.iter_child_nodes(node):
            self.parent[child] = node
            self._index(child, scope, module)

    def _bind(self, target: ast.AST, value: ast.expr, scope: Scope) -> None:
        if isinstance(target, ast.Name):
            self._values[scope, target.id].append(value)
            if isinstance(scope, ast.Module):
                self._constants[target.id].append(value)
        elif isinstance(target, ast.Tuple):
            paired = isinstance(value, ast.Tuple) and len(value.elts) == len(target.elts)
            for index, each in enumerate(target.elts):
                part = value.elts[index] if paired and isinstance(value, ast.Tuple) else ast.Starred(value)
                self._bind(each, part, scope)

    def local_values(self, name: ast.Name) -> list[ast.AST]:
        scope = self._scope[name]
        return [] if isinstance(scope, ast.Module) else self._values.get((scope, name.id), [])

    def is_returned(self, name: ast.Name) -> bool:
        return (self._scope[name], name.id) in self._returned

    def values(self, name: ast.Name) -> list[ast.AST]:
        """All that it is ever set to. An item of a collection is given as the starred collection."""
        scope = self._scope[name]
        while (scope, name.id) not in self._values and not isinstance(scope, ast.Module):
            scope = self._scope[scope]
        return self._values.get((scope, name.id)) or self._constants.get(name.id, [])

    def arguments(self, parameter: ast.arg) -> Iterator[ast.expr]:
        """What calls by its function's name give for it."""
        function = self._scope[parameter]
        if isinstance(function, ast.Module):
            return
        positions = [each.arg for each in function.args.args if each.arg not in ("self", "cls")]
        name = getattr(self.parent[function], "name", "") if function.name == "__init__" else function.name
        for call in self._calls.get(name, ()):
            if not name.startswith("_") or self.module[call] is self.module[function]:
                given = dict(zip(positions, call.args, strict=False)) | {
                    k.arg: k.value for k in call.keywords
                }
                if parameter.arg in given:
                    yield given[parameter.arg]

    def results(self, use: ast.Call | ast.Attribute) -> Iterator[ast.expr]:
        """What the functions or properties of that name return or yield, the module's own if it has any."""
        named = self.functions.get(last_name(use), [])
        if isinstance(use, ast.Attribute):
            named = [each for each in named if each.decorator_list]
        for function in [each for each in named if self.module[each] is self.module[use]] or named:
            if function.returns and "str" in ast.unparse(function.returns):
                for node in ast.walk(function):
                    if isinstance(node, ast.Return | ast.Yield) and node.value:
                        yield node.value
