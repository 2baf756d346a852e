"""Searches beyond separation and adjustment. Each takes one row at a time, in linear time.

They share the local searches' scratch, but give its flags meanings of their own.
"""
