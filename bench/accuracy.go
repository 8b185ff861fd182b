package main

import (
	"context"
	"fmt"
)

// pythonChecks are the checks that raise security findings in Python files.
const pythonChecks = "flow,secrets"

func (s scanner) alarms(ctx context.Context, dir string) ([]alarm, error) {
	o, err := s.scan(ctx, dir)
	if err != nil {
		return nil, err
	}
	return alarms(o.stdout)
}

func (b *bench) accuracy(ctx context.Context) error {
	scanners, err := b.scanners(ctx, pythonChecks)
	if err != nil {
		return err
	}
	header("Scanner", "OWASP score", "Precision", "Recall", "Alarms on django", "flask", "requests")
	for _, s := range scanners {
		found, err := s.alarms(ctx, b.path("owasp"))
		if err != nil {
			return err
		}
		score, err := owaspScore(b.path("owasp", "expectedresults-0.1.csv"), found)
		if err != nil {
			return err
		}
		m, err := b.markApps(func(dir string) ([]alarm, error) { return s.alarms(ctx, dir) })
		if err != nil {
			return err
		}
		cells := []any{s.name, fmt.Sprintf("%+.1f", score), percent(m.right, m.right+m.wrong), percent(m.right, m.labelled)}
		for _, library := range []string{"django/django", "flask/src/flask", "requests/src/requests"} {
			if found, err = s.alarms(ctx, b.path(library)); err != nil {
				return err
			}
			cells = append(cells, len(found))
		}
		row(cells...)
	}
	return nil
}

// markApps scans each app that has labels.
func (b *bench) markApps(scan func(dir string) ([]alarm, error)) (marks, error) {
	var m marks
	apps, err := b.names("labels/*.json")
	for _, app := range apps {
		found, err := scan(b.path(app))
		if err != nil {
			return m, err
		}
		if err := m.add(b.path("labels", app+".json"), found); err != nil {
			return m, err
		}
	}
	return m, err
}
