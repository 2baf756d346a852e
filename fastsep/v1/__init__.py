"""Generated from protos/ by protos/generate.sh. Do not edit."""
