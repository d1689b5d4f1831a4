$schema: https://json-schema.org/draft/2020-12/schema
title: Bida's events
description: The entries of a user's inbox, as a WebSocket pushes them and the long poll returns them.

$defs:
  InboxEvent:
    description: Later versions may add types. Skip such an event, and move the cursor past it.
    oneOf:
      - $ref: "#/$defs/MessageEvent"
      - $ref: "#/$defs/EditedEvent"
      - $ref: "#/$defs/RecalledEvent"
      - $ref: "#/$defs/ReactedEvent"
      - $ref: "#/$defs/ReadEvent"
      - $ref: "#/$defs/DeliveredEvent"
      - $ref: "#/$defs/MembersEvent"
      - $ref: "#/$defs/GroupEvent"
      - $ref: "#/$defs/MutedEvent"
      - $ref: "#/$defs/InvalidatedEvent"
      - $ref: "#/$defs/BlockedEvent"
      - $ref: "#/$defs/ProfileEvent"
      - $ref: "#/$defs/UpdatedEvent"
      - $ref: "#/$defs/FillerEvent"

  ChatEvent:
    allOf:
      - $ref: common.yaml#/$defs/Cursor
      - { type: object, required: [chat], properties: { chat: { $ref: common.yaml#/$defs/ChatName } } }

  MessageEvent:
    description: As it was first sent. Its edits follow as events.
    allOf:
      - $ref: "#/$defs/ChatEvent"
      - $ref: common.yaml#/$defs/SentMessage
      - type: object
        required: [type]
        properties:
          type: { type: string, const: message }

  EditedEvent:
    description: The new content, in place of `text`, `data`, `mentions` and `interrupted`. It ends `streaming`.
    allOf:
      - $ref: "#/$defs/ChatEvent"
      - $ref: common.yaml#/$defs/Revision
      - type: object
        required: [type]
        properties:
          type: { type: string, const: edited }

  RecalledEvent:
    description: The message's content, edits and reactions are erased.
    allOf:
      - $ref: "#/$defs/ChatEvent"
      - $ref: common.yaml#/$defs/Recall
      - type: object
        required: [type]
        properties:
          type: { type: string, const: recalled }

  ReactedEvent:
    allOf:
      - $ref: "#/$defs/ChatEvent"
      - type: object
        required: [type, seq, from, emoji, "on"]
        properties:
          type: { type: string, const: reacted }
          seq: { $ref: common.yaml#/$defs/Count }
          from: { $ref: common.yaml#/$defs/Id }
          emoji: { type: string }
          "on": { type: boolean }

  ReadEvent:
    description: A member has read everything up to `seq`.
    allOf:
      - $ref: "#/$defs/ChatEvent"
      - type: object
        required: [type, seq, by]
        properties:
          type: { type: string, const: read }
          seq: { $ref: common.yaml#/$defs/Count }
          by: { $ref: common.yaml#/$defs/Id }
          unread: { $ref: common.yaml#/$defs/Count, description: Only in the reader's own inbox. }

  DeliveredEvent:
    description: One of a member's devices has saved everything up to `seq`.
    allOf:
      - $ref: "#/$defs/ChatEvent"
      - type: object
        required: [type, seq, by]
        properties:
          type: { type: string, const: delivered }
          seq: { $ref: common.yaml#/$defs/Count }
          by: { $ref: common.yaml#/$defs/Id }

  MembersEvent:
    description: >-
      While a group has more than `smallGroupMembers` members, and among readers, only those concerned get it. Each user
      who is added or removed gets one that lists nobody else, and the member who made the change gets the whole list.
    allOf:
      - $ref: "#/$defs/ChatEvent"
      - $ref: common.yaml#/$defs/MembersChange
      - type: object
        required: [type]
        properties:
          type: { type: string, const: members }

  GroupEvent:
    description: The group's whole new state.
    allOf:
      - $ref: "#/$defs/ChatEvent"
      - $ref: common.yaml#/$defs/GroupDetails
      - type: object
        required: [type]
        properties:
          type: { type: string, const: group }

  MutedEvent:
    allOf:
      - $ref: "#/$defs/ChatEvent"
      - type: object
        required: [type, "on"]
        properties:
          type: { type: string, const: muted }
          "on": { type: boolean }

  InvalidatedEvent:
    description: >-
      A user or the group was deleted, messages were imported or have expired, you have cleared the chat, or events of it
      are no longer kept. Discard your copy of the chat, and load it again unless it is `gone`. It may name a chat that
      is new to you.
    allOf:
      - $ref: "#/$defs/ChatEvent"
      - type: object
        required: [type]
        properties:
          type: { type: string, const: invalidated }
          gone: { type: boolean, description: The chat has left your list. }
          cleared:
            $ref: common.yaml#/$defs/Count
            description: You have hidden the messages up to this `seq`. You are still a member, and `seq` goes on counting.
          expired:
            $ref: common.yaml#/$defs/Count
            description: The messages up to this `seq` are erased. You may keep the later ones, and load only the chat's entry.

  BlockedEvent:
    allOf:
      - $ref: common.yaml#/$defs/Cursor
      - type: object
        required: [type, user, "on"]
        properties:
          type: { type: string, const: blocked }
          user: { $ref: common.yaml#/$defs/Id }
          "on": { type: boolean }

  ProfileEvent:
    description: Your own whole profile.
    allOf:
      - $ref: common.yaml#/$defs/Cursor
      - $ref: common.yaml#/$defs/ProfileChange
      - type: object
        required: [type]
        properties:
          type: { type: string, const: profile }

  UpdatedEvent:
    description: >-
      Sets fields that have no event of their own, on the chat's entry as `chats` shows it, or on a message as `history`
      shows it. It is idempotent, and does not move the chat in the list.
    allOf:
      - $ref: "#/$defs/ChatEvent"
      - type: object
        required: [type, set]
        properties:
          type: { type: string, const: updated }
          seq: { $ref: common.yaml#/$defs/Count, description: "The message. Without it, the fields are the chat's." }
          set:
            $ref: common.yaml#/$defs/Data
            description: >-
              Each value replaces its field whole, and `null` removes it. It never names `unread`, `text`, `from` or
              another field that only its own event changes, or that never changes. A recall removes a message's fields,
              and a recalled message takes no new ones.

  FillerEvent:
    description: >-
      It takes a position and means nothing. In a large group it stands for an event about a message that you may not
      see, or ends a run of missed events. Move the cursor past it.
    allOf:
      - $ref: "#/$defs/ChatEvent"
      - type: object
        required: [type]
        properties:
          type: { type: string, const: filler }
