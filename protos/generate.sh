#!/bin/sh
# Write fastsep/v1 from the protos: the Python code and the OpenAPI description. With --check, write
# nothing and fail if it is out of date.
#
# Generated code refuses a runtime older than its generator, so the generator is pinned, at or
# below the grpcio and protobuf floors in pyproject.toml, in an environment of its own.
set -eu
cd "$(dirname "$0")/.."
version=1.71.0
tools=.venv-protos/$version
if [ ! -e "$tools/ready" ]; then
    "${PYTHON:-python3}" -m venv "$tools"
    "$tools/bin/pip" install --quiet "grpcio-tools==$version"
    touch "$tools/ready"
fi
out=$(mktemp -d)
trap 'rm -rf "$out"' EXIT
"$tools/bin/python" -m grpc_tools.protoc -Iprotos --include_source_info --include_imports -o "$out/descriptors" \
    --python_out="$out" --pyi_out="$out" --grpc_python_out="$out" protos/fastsep/v1/*.proto
"$tools/bin/python" protos/openapi.py "$out/descriptors" >"$out/fastsep/v1/openapi.json"
find "$out" -name '*_grpc.py' ! -name 'service_*' -delete
echo '"""Generated from protos/ by protos/generate.sh. Do not edit."""' >"$out/fastsep/v1/__init__.py"
if [ "${1:-}" = --check ]; then
    diff -r -x __pycache__ "$out/fastsep/v1" fastsep/v1 || {
        echo "fastsep/v1 is out of date: run protos/generate.sh" >&2
        exit 1
    }
else
    rm -rf fastsep/v1
    cp -R "$out/fastsep/v1" fastsep/v1
fi
