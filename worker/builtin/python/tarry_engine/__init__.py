"""Tarry's built-in engine: CTranslate2 behind the JSON-lines engine protocol.

`prepare` turns a checkpoint into a model folder, once. `serve` translates with such folders.
"""
