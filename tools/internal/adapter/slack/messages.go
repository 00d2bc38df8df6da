package slack

import (
	"cmp"
	"context"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	api "github.com/slack-go/slack"
)

const (
	pageSize = 200
	maxPages = 2000
)

// Stamp is a message's id within its channel: its time, as in 1767225600.000100.
// Stamps sort as strings.
type Stamp string

var stampForm = regexp.MustCompile(`^\d{10}\.\d{6}$`)

// Time returns when the message was sent, to the second.
func (s Stamp) Time() time.Time {
	whole, _, _ := strings.Cut(string(s), ".")
	seconds, _ := strconv.ParseInt(whole, 10, 64) // its form has been checked
	return time.Unix(seconds, 0).UTC()
}

// Message is a message of a channel, or a reply in a thread.
type Message struct {
	Channel string
	// Thread is the stamp of the thread's first message, which may be this one.
	Stamp, Thread Stamp
	// Threaded says that the message is a reply, or has replies.
	Threaded bool

	sent api.Msg
}

// Has reports whether somebody has reacted with an emoji, in any skin tone.
func (m Message) Has(emoji string) bool {
	return slices.ContainsFunc(m.sent.Reactions, func(reaction api.ItemReaction) bool {
		return reaction.Name == emoji || strings.HasPrefix(reaction.Name, emoji+"::")
	})
}

// History returns a channel's messages since a time, oldest first. Of replies
// it holds only those that were also sent to the channel.
func (c *Client) History(ctx context.Context, channel string, since time.Time) ([]Message, error) {
	return c.list(ctx, "read the Slack channel "+channel, channel, func(cursor string) ([]api.Message, string, error) {
		page, err := c.api.GetConversationHistoryContext(ctx, &api.GetConversationHistoryParameters{
			ChannelID: channel, Cursor: cursor, Limit: pageSize, Oldest: strconv.FormatInt(max(since.Unix(), 0), 10),
		})
		if err != nil {
			return nil, "", err
		} else if !page.Ok {
			return nil, "", errNotSlack
		}
		return page.Messages, page.ResponseMetaData.NextCursor, nil
	})
}

// Thread returns a message and its replies, oldest first, and nothing if they were deleted.
func (c *Client) Thread(ctx context.Context, channel string, first Stamp) ([]Message, error) {
	action := fmt.Sprintf("read the thread %s of the Slack channel %s", first, channel)
	messages, err := c.list(ctx, action, channel, func(cursor string) ([]api.Message, string, error) {
		page, _, next, err := c.api.GetConversationRepliesContext(ctx, &api.GetConversationRepliesParameters{
			ChannelID: channel, Timestamp: string(first), Cursor: cursor, Limit: pageSize,
		})
		return page, next, err
	})
	if codeOf(err) == "thread_not_found" {
		return nil, nil
	}
	return messages, err
}

// list reads every page. Only the cursor tells where a list ends, and each page
// of a thread repeats its first message.
func (c *Client) list(ctx context.Context, action, channel string, send func(cursor string) ([]api.Message, string, error)) ([]Message, error) {
	var all []Message
	cursor := ""
	for range maxPages {
		err := c.read(ctx, action, func() error {
			page, next, err := send(cursor)
			if err != nil {
				return err
			}
			messages, err := messagesOf(channel, page)
			all, cursor = append(all, messages...), next
			return err
		})
		if err != nil {
			return nil, err
		}
		if cursor == "" {
			slices.SortFunc(all, func(a, b Message) int { return cmp.Compare(a.Stamp, b.Stamp) })
			return slices.CompactFunc(all, func(a, b Message) bool { return a.Stamp == b.Stamp }), nil
		}
	}
	return nil, &failure{action: action, cause: fmt.Sprintf("it has more than the limit of %d pages", maxPages), remedy: "look back fewer days"}
}

func messagesOf(channel string, page []api.Message) ([]Message, error) {
	var messages []Message
	for _, sent := range page {
		thread := cmp.Or(sent.ThreadTimestamp, sent.Timestamp)
		if !stampForm.MatchString(sent.Timestamp) || !stampForm.MatchString(thread) {
			return nil, errNotSlack
		}
		messages = append(messages, Message{channel, Stamp(sent.Timestamp), Stamp(thread), sent.ReplyCount > 0 || thread != sent.Timestamp, sent.Msg})
	}
	return messages, nil
}

// Link returns the address at which Slack shows a message.
func (c *Client) Link(m Message) string {
	link := c.workspace + "/archives/" + m.Channel + "/p" + strings.ReplaceAll(string(m.Stamp), ".", "")
	if m.Thread != m.Stamp {
		link += "?thread_ts=" + string(m.Thread) + "&cid=" + m.Channel
	}
	return link
}

// Author returns the name of the person or app that sent a message.
func (c *Client) Author(ctx context.Context, m Message) (string, error) {
	switch {
	case m.sent.Username != "":
		return m.sent.Username, nil
	case m.sent.BotProfile != nil && m.sent.BotProfile.Name != "":
		return m.sent.BotProfile.Name, nil
	case m.sent.User == "":
		return "an app", nil
	}
	return c.nameOf(ctx, m.sent.User)
}

// nameOf gives the id of a user whom Slack does not show, as one of another workspace.
func (c *Client) nameOf(ctx context.Context, id string) (string, error) {
	if name, known := c.names[id]; known {
		return name, nil
	}
	name := id
	err := c.read(ctx, "look up the Slack user "+id, func() error {
		user, err := c.api.GetUserInfoContext(ctx, id)
		if err == nil {
			name = cmp.Or(user.Profile.DisplayName, user.Profile.RealName, user.RealName, user.Name, id)
		}
		return err
	})
	if code := codeOf(err); err != nil && code != "user_not_found" && code != "user_not_visible" {
		return "", err
	}
	c.names[id] = name
	return name, nil
}
