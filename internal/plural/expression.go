package plural

import (
	"errors"
	"regexp"
	"slices"
	"strconv"
)

// An expression is a compiled formula of gettext, which is a subset of C with one variable.
type expression func(n uint64) uint64

// maxExpressionBytes is three times the longest formula that a language needs. It also bounds the parser's depth.
const maxExpressionBytes = 1 << 10

var (
	expressionToken = regexp.MustCompile(`\d+|&&|\|\||[=!<>]=|\S`)
	// precedence lists the binary operators, with the loosest first.
	precedence = [][]string{{"||"}, {"&&"}, {"==", "!="}, {"<", "<=", ">", ">="}, {"+", "-"}, {"*", "/", "%"}}
)

func compile(source string) (expression, error) {
	if len(source) > maxExpressionBytes {
		return nil, errors.New("the formula is too long")
	}
	p := parser{tokens: expressionToken.FindAllString(source, -1)}
	e := p.conditional()
	if p.failed || len(p.tokens) > 0 {
		return nil, errors.New("the formula is malformed")
	}
	return e, nil
}

type parser struct {
	tokens []string // those that are left
	failed bool
}

// accept takes the next token if it is one of those given, and otherwise returns "".
func (p *parser) accept(tokens ...string) string {
	if len(p.tokens) == 0 || !slices.Contains(tokens, p.tokens[0]) {
		return ""
	}
	return p.next()
}

func (p *parser) next() (token string) {
	if len(p.tokens) > 0 {
		token, p.tokens = p.tokens[0], p.tokens[1:]
	}
	return token
}

func (p *parser) expect(token string) {
	if p.next() != token {
		p.failed = true
	}
}

func (p *parser) conditional() expression {
	condition := p.binary(0)
	if p.accept("?") == "" {
		return condition
	}
	then := p.conditional()
	p.expect(":")
	otherwise := p.conditional()
	return func(n uint64) uint64 {
		if condition(n) != 0 {
			return then(n)
		}
		return otherwise(n)
	}
}

func (p *parser) binary(level int) expression {
	if level == len(precedence) {
		return p.operand()
	}
	e := p.binary(level + 1)
	for {
		operator := p.accept(precedence[level]...)
		if operator == "" {
			return e
		}
		left, right := e, p.binary(level+1)
		e = func(n uint64) uint64 { return apply(operator, left(n), right(n)) }
	}
}

func (p *parser) operand() expression {
	switch token := p.next(); token {
	case "n":
		return func(n uint64) uint64 { return n }
	case "!":
		e := p.operand()
		return func(n uint64) uint64 { return truth(e(n) == 0) }
	case "(":
		e := p.conditional()
		p.expect(")")
		return e
	default:
		value, err := strconv.ParseUint(token, 10, 64)
		p.failed = p.failed || err != nil
		return func(uint64) uint64 { return value }
	}
}

// apply computes a binary operation. A division by zero gives zero.
func apply(operator string, a, b uint64) uint64 {
	switch operator {
	case "||":
		return truth(a != 0 || b != 0)
	case "&&":
		return truth(a != 0 && b != 0)
	case "==":
		return truth(a == b)
	case "!=":
		return truth(a != b)
	case "<":
		return truth(a < b)
	case "<=":
		return truth(a <= b)
	case ">":
		return truth(a > b)
	case ">=":
		return truth(a >= b)
	case "+":
		return a + b
	case "-":
		return a - b
	case "*":
		return a * b
	}
	switch {
	case b == 0:
		return 0
	case operator == "/":
		return a / b
	default:
		return a % b
	}
}

func truth(b bool) uint64 {
	if b {
		return 1
	}
	return 0
}
