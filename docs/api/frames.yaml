$schema: https://json-schema.org/draft/2020-12/schema
title: Bida's WebSocket messages
description: What travels on `/v1/ws`, in either direction.
anyOf:
  - $ref: "#/$defs/ClientMessage"
  - $ref: "#/$defs/ServerMessage"

$defs:
  ClientMessage:
    oneOf:
      - $ref: "#/$defs/ClientFrame"
      - { type: array, items: { $ref: "#/$defs/ClientFrame" } }

  ServerMessage:
    type: array
    items: { $ref: "#/$defs/ServerFrame" }

  ClientFrame:
    type: object
    required: [type]
    oneOf:
      - $ref: "#/$defs/HelloFrame"
      - $ref: "#/$defs/AckFrame"
      - $ref: "#/$defs/PingFrame"
      - $ref: "#/$defs/TokenFrame"
      - $ref: "#/$defs/SetTypingFrame"
      - $ref: "#/$defs/WatchFrame"
      - $ref: requests.yaml#/$defs/SendRequest
      - $ref: requests.yaml#/$defs/EditRequest
      - $ref: requests.yaml#/$defs/RecallRequest
      - $ref: requests.yaml#/$defs/ReactRequest
      - $ref: requests.yaml#/$defs/PinRequest
      - $ref: requests.yaml#/$defs/ReadRequest
      - $ref: requests.yaml#/$defs/GroupCreateRequest
      - $ref: requests.yaml#/$defs/GroupAddRequest
      - $ref: requests.yaml#/$defs/GroupRemoveRequest
      - $ref: requests.yaml#/$defs/GroupUpdateRequest
      - $ref: requests.yaml#/$defs/MuteRequest
      - $ref: requests.yaml#/$defs/BlockRequest
      - $ref: requests.yaml#/$defs/UserBanRequest
      - $ref: requests.yaml#/$defs/UserDeleteRequest
      - $ref: requests.yaml#/$defs/HistoryRequest
      - $ref: requests.yaml#/$defs/ChatsRequest
      - $ref: requests.yaml#/$defs/MembersRequest
      - $ref: requests.yaml#/$defs/BlocksRequest
      - $ref: requests.yaml#/$defs/UnreadRequest
      - $ref: requests.yaml#/$defs/TraceRequest

  ServerFrame:
    description: Later versions may add types. Skip such a frame, but if it has a `pos`, move the cursor past it.
    oneOf:
      - $ref: "#/$defs/WelcomeFrame"
      - $ref: "#/$defs/OkFrame"
      - $ref: answers.yaml#/$defs/ErrorFrame
      - $ref: events.yaml#/$defs/InboxEvent
      - $ref: "#/$defs/PongFrame"
      - $ref: "#/$defs/TypingFrame"
      - $ref: "#/$defs/PresenceFrame"
      - $ref: answers.yaml#/$defs/ByeFrame

  HelloFrame:
    description: Must come first, within 10 seconds.
    type: object
    required: [type, token]
    additionalProperties: false
    properties:
      type: { type: string, const: hello }
      token: &token { type: string, maxLength: 16384 }
      after: { $ref: requests.yaml#/$defs/After }
      device: { type: [string, "null"], maxLength: 256 }
      overtake:
        type: [boolean, "null"]
        description: Lets queries, `watch`, `read`, `recall` and `block` go ahead of a write that the server holds back.

  AckFrame:
    description: The device has saved every event up to `pos`.
    type: object
    required: [type, pos]
    additionalProperties: false
    properties:
      type: { type: string, const: ack }
      pos: { $ref: common.yaml#/$defs/Count }

  PingFrame:
    type: object
    required: [type]
    additionalProperties: false
    properties:
      type: { type: string, const: ping }

  TokenFrame:
    description: Swaps in a fresh token for the same user and role.
    type: object
    required: [type, token]
    additionalProperties: false
    properties:
      type: { type: string, const: token }
      token: *token

  SetTypingFrame:
    type: object
    required: [type, chat]
    additionalProperties: false
    properties:
      type: { type: string, const: typing }
      chat: { $ref: common.yaml#/$defs/ChatName }
      "on": { type: [boolean, "null"], description: True when left out. }

  WatchFrame:
    description: Replaces the list of users whose presence this connection is told.
    type: object
    required: [type, users]
    additionalProperties: false
    properties:
      type: { type: string, const: watch }
      users: { $ref: requests.yaml#/$defs/Names, description: At most 256 different users. }

  WelcomeFrame:
    description: The first event pushed is the one after `cursor`.
    allOf:
      - $ref: common.yaml#/$defs/StreamStart
      - type: object
        required: [type, user, canCreateGroups, limits]
        properties:
          type: { type: string, const: welcome }
          user: { $ref: common.yaml#/$defs/Id }
          admin: { type: boolean }
          canCreateGroups: { type: boolean, description: Whether this token may use `group.create`. }
          limits: { $ref: "#/$defs/Limits" }

  OkFrame:
    description: Its `id` names the request, whose type decides which of these it is.
    anyOf:
      - $ref: answers.yaml#/$defs/SendOk
      - $ref: answers.yaml#/$defs/EditOk
      - $ref: answers.yaml#/$defs/GroupCreateOk
      - $ref: answers.yaml#/$defs/HistoryOk
      - $ref: answers.yaml#/$defs/ChatsOk
      - $ref: answers.yaml#/$defs/MembersOk
      - $ref: answers.yaml#/$defs/BlocksOk
      - $ref: answers.yaml#/$defs/UnreadOk
      - $ref: answers.yaml#/$defs/TraceOk
      - $ref: answers.yaml#/$defs/WriteOk

  PongFrame:
    type: object
    required: [type, head]
    properties:
      type: { type: string, const: pong }
      head: { $ref: common.yaml#/$defs/Count }

  TypingFrame:
    type: object
    required: [type, chat, from, "on"]
    properties:
      type: { type: string, const: typing }
      chat: { $ref: common.yaml#/$defs/ChatName }
      from: { $ref: common.yaml#/$defs/Id }
      "on": { type: boolean }

  PresenceFrame:
    type: object
    required: [type, user, online]
    properties:
      type: { type: string, const: presence }
      user: { $ref: common.yaml#/$defs/Id }
      online: { type: boolean }

  Limits:
    description: The limits in force. The protocol's manual explains each.
    type: object
    properties:
      contentBytes: { $ref: common.yaml#/$defs/Count }
      dataDepth: { $ref: common.yaml#/$defs/Count }
      nameBytes: { $ref: common.yaml#/$defs/Count }
      emojiBytes: { $ref: common.yaml#/$defs/Count }
      idBytes: { $ref: common.yaml#/$defs/Count }
      frameBytes: { $ref: common.yaml#/$defs/Count }
      pageItems: { $ref: common.yaml#/$defs/Count }
      pageBytes: { $ref: common.yaml#/$defs/Count }
      requestsPerSecond: { $ref: common.yaml#/$defs/Count }
      requestBurst: { $ref: common.yaml#/$defs/Count }
      storedBytesPerDay: { $ref: common.yaml#/$defs/Count }
      storedBytesBurst: { $ref: common.yaml#/$defs/Count }
      connections: { $ref: common.yaml#/$defs/Count }
      groupMembers: { $ref: common.yaml#/$defs/Count }
      smallGroupMembers: { $ref: common.yaml#/$defs/Count }
      requestMembers: { $ref: common.yaml#/$defs/Count }
      largeGroups: { $ref: common.yaml#/$defs/Count }
      receiptMembers: { $ref: common.yaml#/$defs/Count }
      edits: { $ref: common.yaml#/$defs/Count }
      reactions: { $ref: common.yaml#/$defs/Count }
      pins: { $ref: common.yaml#/$defs/Count }
      blockedUsers: { $ref: common.yaml#/$defs/Count }
      watchedUsers: { $ref: common.yaml#/$defs/Count }
      windowEvents: { $ref: common.yaml#/$defs/Count }
      windowBytes: { $ref: common.yaml#/$defs/Count }
      unansweredRequests: { $ref: common.yaml#/$defs/Count }
      unansweredBytes: { $ref: common.yaml#/$defs/Count }
      ackTimeoutMs: { $ref: common.yaml#/$defs/Count }
      idleTimeoutMs: { $ref: common.yaml#/$defs/Count }
      pingIntervalMs: { $ref: common.yaml#/$defs/Count }
