"""Print the OpenAPI description of the HTTP port, from a descriptor set with the protos' comments.

protos/generate.sh runs this, in an environment that has protobuf but not fastsep.
"""

import json
import sys
import textwrap
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from google.protobuf.descriptor_pb2 import FieldDescriptorProto as Field
from google.protobuf.descriptor_pb2 import FileDescriptorSet

Schema = dict[str, Any]

PACKAGE = "fastsep.v1"
SERVICE = f"{PACKAGE}.FastsepService"
# A comment's place in a file is a path of field numbers in descriptor.proto, and of indices.
MESSAGES, SERVICES, FIELDS, NESTED, METHODS = 4, 6, 2, 3, 2

SCALARS: dict[int, Schema] = {
    Field.TYPE_BOOL: {"type": "boolean"},
    Field.TYPE_STRING: {"type": "string"},
    Field.TYPE_BYTES: {"type": "string", "format": "byte"},
    Field.TYPE_DOUBLE: {"type": "number", "format": "double"},
    Field.TYPE_FLOAT: {"type": "number", "format": "float"},
    Field.TYPE_INT32: {"type": "integer", "format": "int32"},
    Field.TYPE_UINT32: {"type": "integer", "format": "int64", "minimum": 0},
    # protobuf writes these as strings, since JavaScript would round them. It reads numbers too.
    Field.TYPE_UINT64: {"type": "string", "format": "uint64", "pattern": "^[0-9]+$"},
    Field.TYPE_INT64: {"type": "string", "format": "int64", "pattern": "^-?[0-9]+$"},
}

INTRODUCTION = f"""\
Separation, implied independencies and adjustment sets in causal graphs. Each call is a POST of one
JSON object, and is safe to repeat. An unknown field is an error.

With `fastsep serve smoking.dagitty --http-port 8080` running, from a shell:

```sh
curl localhost:8080/{SERVICE}/TestSeparation \\
  -H 'Content-Type: application/json' \\
  -d '{{"graph": {{"alias": "smoking"}}, "x": ["Age"], "y": ["Tar"], "given": ["Smoking"]}}'
```

And from R:

```r
question <- list(graph = list(alias = "smoking"), x = "Age", y = "Tar", given = "Smoking")
handle <- curl::new_handle(postfields = jsonlite::toJSON(question, auto_unbox = TRUE))
curl::handle_setheaders(handle, "Content-Type" = "application/json")
url <- "localhost:8080/{SERVICE}/TestSeparation"
writeLines(rawToChar(curl::curl_fetch_memory(url, handle)$content))
```

Many questions go in `rows`. A listing comes in pages: while `progress.truncated` is true, repeat
the request with `progress.resume_token`. An answer that gRPC sends in parts comes as one object.
What gRPC sends in a trailer, such as `fastsep-row`, comes in a header, as `Trailer-fastsep-row`.
The header `Connect-Timeout-Ms` sets a deadline.
"""
ROWS = "Many questions. Node fields beside `rows` hold for every row, as do the options."
MEMBER = "On an ensemble: the member to ask. Left out of all rows, every member answers every row."
PAGE = "The most items in this page. Left out, 1,000. A page of long items may hold fewer."
ERROR: Schema = {
    "type": "object",
    "description": "Why a call failed, as the Connect protocol reports it.",
    "properties": {
        "code": {"type": "string", "description": 'The gRPC status, such as "invalid_argument".'},
        "message": {"type": "string"},
    },
    "required": ["code", "message"],
}


def reference(type_name: str) -> Schema:
    return {"$ref": f"#/components/schemas/{schema_name(type_name)}"}


def schema_name(type_name: str) -> str:
    return type_name.removeprefix(f".{PACKAGE}.").replace(".", "")


def comments_of(file: Any) -> dict[tuple[int, ...], str]:
    return {
        tuple(place.path): textwrap.dedent(place.leading_comments).strip()
        for place in file.source_code_info.location
    }


def described(schema: Schema, comment: str) -> Schema:
    return {**schema, "description": comment} if comment else schema


def field_schema(field: Any, message: Any) -> Schema:
    for nested in message.nested_type:
        if nested.options.map_entry and field.type_name.endswith(f".{nested.name}"):
            return {"type": "object", "additionalProperties": field_schema(nested.field[1], nested)}
    one = reference(field.type_name) if field.type == Field.TYPE_MESSAGE else SCALARS[field.type]
    return {"type": "array", "items": one} if field.label == Field.LABEL_REPEATED else one


def object_schema(properties: Schema, is_request: bool) -> Schema:
    """A request takes no other fields. An answer may gain some in a later version."""
    closed = {"additionalProperties": False} if is_request else {}
    return {"type": "object", "properties": properties, **closed}


def message_schemas(
    message: Any, name: str, path: tuple[int, ...], comments: dict[tuple[int, ...], str]
) -> Iterator[tuple[str, Schema]]:
    """The schema of a message, and those of the messages that it declares."""
    properties = {
        field.name: described(field_schema(field, message), comments[*path, FIELDS, i])
        for i, field in enumerate(message.field)
    }
    yield name, described(object_schema(properties, name.endswith("Request")), comments[path])
    for i, nested in enumerate(message.nested_type):
        if not nested.options.map_entry:
            yield from message_schemas(nested, name + nested.name, (*path, NESTED, i), comments)


def add_http_fields(method: Any, schemas: dict[str, Schema]) -> None:
    """What HTTP has beside the protos: a size for pages, and batches as plain rows."""
    request = schemas[schema_name(method.input_type)]["properties"]
    response = schemas[schema_name(method.output_type)]["properties"]
    if "resume_token" in request:
        request["limit"] = {"type": "integer", "minimum": 0, "description": PAGE}
    if method.server_streaming or not ("batch" in request and "batch" in response):
        return
    question = {name: field for name, field in request.items() if field.get("type") == "array"}
    question["member"] = described(SCALARS[Field.TYPE_UINT32], MEMBER)
    answer = {name: response[name] for name in response if name not in ("batch", "inconclusive")}
    schemas[f"{method.name}Question"] = object_schema(question, is_request=True)
    schemas[f"{method.name}Answer"] = object_schema(answer, is_request=False)
    questions = {"type": "array", "items": reference(f"{method.name}Question")}
    answers = {"type": "array", "items": reference(f"{method.name}Answer")}
    request["rows"] = described(questions, ROWS)
    response["rows"] = described(answers, "An answer for each of the request's `rows`.")


def json_of(type_name: str) -> Schema:
    return {"content": {"application/json": {"schema": reference(type_name)}}}


def operation(method: Any, comment: str) -> Schema:
    return {
        "operationId": method.name,
        "description": comment,
        "requestBody": {"required": True, **json_of(method.input_type)},
        "responses": {
            "200": {"description": "The answer.", **json_of(method.output_type)},
            "default": {"description": "The call failed.", **json_of("Error")},
        },
    }


def description_of(files: Any) -> Schema:
    schemas, paths = {"Error": ERROR}, {}
    for file in files:  # each comes after those that it imports
        comments = comments_of(file)
        for i, message in enumerate(file.message_type):
            schemas.update(message_schemas(message, message.name, (MESSAGES, i), comments))
        for i, service in enumerate(file.service):
            for j, method in enumerate(service.method):
                add_http_fields(method, schemas)
                post = operation(method, comments[SERVICES, i, METHODS, j])
                paths[f"/{PACKAGE}.{service.name}/{method.name}"] = {"post": post}
    return {
        "openapi": "3.1.0",
        "info": {"title": "fastsep", "version": "v1", "description": INTRODUCTION},
        "servers": [{"url": "/", "description": "The server that this description came from."}],
        "security": [{"token": []}, {}],
        "paths": paths,
        "components": {
            "securitySchemes": {"token": {"type": "http", "scheme": "bearer"}},
            "schemas": schemas,
        },
    }


if __name__ == "__main__":
    descriptors = FileDescriptorSet.FromString(Path(sys.argv[1]).read_bytes())
    print(json.dumps(description_of(descriptors.file), indent=1))
