package gcetest

import (
	"regexp"

	"cloud.google.com/go/compute/apiv1/computepb"
	"google.golang.org/protobuf/proto"
)

// pageSize is small so that every test turns pages.
const pageSize = 4

var labelFilter = regexp.MustCompile(`^labels\.([-\w]+) ?= ?([-\w]+)$`)

func (s *Server) page(r request, wanted func(*resource) bool) (items []*resource, next *string) {
	for _, item := range s.sorted() {
		key := keyOf(item.zone, item.name)
		if !s.visible(item) || !wanted(item) || key < r.query.Get("pageToken") {
			continue
		}
		if len(items) == pageSize {
			return items, &key
		}
		items = append(items, item)
	}
	return items, nil
}

func (s *Server) listVMs(r request) (proto.Message, *apiError) {
	filter := r.query.Get("filter")
	label := labelFilter.FindStringSubmatch(filter)
	if filter != "" && label == nil {
		return nil, invalid("filter", filter)
	}
	items, next := s.page(r, func(item *resource) bool {
		return item.vm != nil && (label == nil || item.vm.GetLabels()[label[1]] == label[2])
	})
	list := &computepb.InstanceAggregatedList{Items: map[string]*computepb.InstancesScopedList{}, NextPageToken: next}
	for _, zone := range Zones {
		list.Items["zones/"+zone] = &computepb.InstancesScopedList{Warning: &computepb.Warning{Code: new("NO_RESULTS_ON_PAGE")}}
	}
	for _, item := range items {
		scope := list.Items["zones/"+item.zone]
		scope.Instances, scope.Warning = append(scope.Instances, item.vm), nil
	}
	return list, nil
}

func (s *Server) listRules(r request) (proto.Message, *apiError) {
	items, next := s.page(r, func(item *resource) bool { return item.rule != nil })
	list := &computepb.FirewallList{NextPageToken: next}
	for _, item := range items {
		list.Items = append(list.Items, item.rule)
	}
	return list, nil
}
