package runner

import (
	"context"
	"errors"
	"path/filepath"
	"slices"
	"strings"

	"gitlab.com/cperf/cperf/tools/internal/adapter/git"
	"gitlab.com/cperf/cperf/tools/internal/format/artifact"
	"gitlab.com/cperf/cperf/tools/runner/internal/target"
)

// prepare builds or fetches the variants. Only head's failure ends the run.
func (s *session) prepare(ctx context.Context) (err error) {
	defer s.Progress.Section("Preparing " + s.Plan.Component)()
	if err := s.prepareGenerator(ctx); err != nil {
		return err
	}
	if s.target, err = target.New(ctx, s.Setting); err != nil {
		return err
	}
	s.machine = s.target.Machine(ctx)
	s.run.Hardware = s.machine.Hardware
	s.run.Variants = make([]artifact.VariantInfo, len(s.Plan.Variants))
	sides := make([]*side, len(s.Plan.Variants))
	for i, variant := range s.Plan.Variants {
		s.run.Variants[i] = artifact.VariantInfo{Name: variant.Name, Commit: s.Plan.Commit}
		sides[i] = &side{variant: variant, info: &s.run.Variants[i]}
	}

	s.head = sides[len(sides)-1]
	if err := s.prepareSide(ctx, s.head); err != nil || len(sides) == 1 {
		return err
	}
	s.base = sides[0]
	if err := s.prepareSide(ctx, s.base); err != nil {
		if s.confirmHosts(ctx, err); ctx.Err() == nil {
			s.dropBase(err)
		}
	} else if s.sameOnBothSides(ctx) {
		s.warn(&s.run.Warnings, "base and head turned out to be the same image or command with the same settings,"+
			" so this run cannot show a change in the component; check the variable that selects the version")
	}
	return context.Cause(ctx)
}

func (s *session) prepareSide(ctx context.Context, side *side) (err error) {
	variant, root := side.variant, s.Plan.Root
	if side.variant.Ref != "" {
		side.info.Commit = ""
		if variant, root, err = s.checkOut(ctx, side); err != nil {
			return err
		}
	}
	if side.build, err = s.target.Prepare(ctx, variant, root); err != nil {
		return err
	}
	side.info.Source = s.Secrets.Mask(side.build.Source() + differingVariables(side.variant, s.Plan.Variants))
	s.Progress.Infof("%s is %s", side.variant.Name, side.info.Source)
	return nil
}

// checkOut writes a variant's commit into a scratch folder. It returns that, and the
// variant as it starts there. The scripts get the side's variant, which has head's variables.
func (s *session) checkOut(ctx context.Context, side *side) (own artifact.Variant, root string, err error) {
	sha, err := git.Fetch(ctx, s.Repository, side.variant.Ref)
	if err != nil {
		return own, "", err
	}
	side.variant.Ref, side.info.Commit = sha, sha
	root = filepath.Join(s.Scratch, side.variant.Name)
	if err := git.Export(ctx, s.Repository, sha, root); err != nil {
		return own, "", err
	}
	if err := s.unlockExport(ctx, root); err != nil {
		return own, "", err
	}
	own, err = s.AtCommit(ctx, side.variant, root)
	return own, root, err
}

// differingVariables lists the variables that set a variant apart from the others.
func differingVariables(variant artifact.Variant, all []artifact.Variant) string {
	var settings []string
	for name, value := range variant.Variables {
		isTag := slices.ContainsFunc(all, func(v artifact.Variant) bool { return v.ImageTag != nil && v.ImageTag.Variable == name })
		if !isTag && slices.ContainsFunc(all, func(other artifact.Variant) bool { return other.Variables[name] != value }) {
			settings = append(settings, name+"="+value)
		}
	}
	if len(settings) == 0 {
		return ""
	}
	slices.Sort(settings)
	return ", with " + strings.Join(settings, " ")
}

func (s *session) sameOnBothSides(ctx context.Context) bool {
	if ref := s.base.variant.Ref; ref != "" && s.Plan.Target.Kind == artifact.TargetCommand && !git.Unchanged(ctx, s.Repository, ref, s.head.variant.Ref) {
		return false
	}
	base, baseErr := s.base.build.Fingerprint()
	head, headErr := s.head.build.Fingerprint()
	return baseErr == nil && headErr == nil && base == head
}

// dropBase turns the rest of the run into a plain one, and records why.
func (s *session) dropBase(cause error) {
	s.base.info.Failure, s.base.info.Absent = s.Secrets.Mask(cause.Error()), errors.Is(cause, target.ErrNoComponent)
	s.Progress.Warnf("head is reported alone, because base could not be started: %s", s.base.info.Failure)
	s.base = nil
}
